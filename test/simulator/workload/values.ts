import { digest } from "#core/digest.ts";

/** Every text in a value starts with "secret", which history must never hold. */
const FIRST = { balance: 60, note: "secret-0", owner: "secret-ann" };

export const spend = (value) => ({ ...value, balance: (value.balance ?? 80) - 15 });
export const refill = (value) => ({ ...value, balance: FIRST.balance });
const flip = (text, one, other) => (text === one ? other : one);
const CHANGES = [
  ...Array(4).fill((value) => ({ ...value, note: flip(value.note, "secret-0", "secret-1") })),
  ...Array(3).fill(spend),
  ...Array(2).fill(refill),
  (value) => ({ ...value, owner: flip(value.owner, "secret-ann", "secret-bob") }),
  // No condition on the balance can be evaluated on this.
  (value) => ({ ...value, balance: null }),
];

/** Narrowings that some of those changes break and others do not. */
export const NARROWINGS = [
  { fields: ["/owner"] },
  { fields: ["/balance", "/owner"] },
  { except: ["/note"] },
  { while: "value.balance >= 40" },
  { while: "value.balance >= pinned.balance - 20" },
  { while: "value.balance >= pinned.balance - 20" },
  { fields: ["/owner"], while: "value.balance >= 40" },
  { except: ["/balance", "/note"], while: "value.balance >= pinned.balance - 20" },
];

/** Makes up a version to follow `last`. Values are few, so two versions often hold the same one. */
export function newVersion(client, last, change = undefined) {
  const { random, world, values } = client;
  const version = client.unique("v");
  const value = world.features.has("narrow")
    ? (change ?? random.pick(CHANGES))(values.get(last) ?? FIRST)
    : { ...FIRST, note: `secret-${random.between(0, 1)}` };
  values.set(version, value);
  return version;
}

/** What an observation says of a version: its value, and now and then only the digest of that. */
export function contentOf({ random, values }, version, withValue = random.chance(0.9)) {
  const value = values.get(version);
  return withValue ? { version, value } : { version, digest: digest("value", value) };
}
