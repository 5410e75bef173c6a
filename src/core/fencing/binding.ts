import { factName } from "../describe.ts";
import { Refusal } from "../problem.ts";
import type { FactRef } from "../schemas/observation.ts";
import type { BoundPrecondition, PreconditionInput } from "../schemas/precondition.ts";
import type { Registration } from "./registration.ts";
import { isStrongEtag, tokenDigest, WEAK_TOKEN } from "./wire.ts";

interface Use {
  lineage: string;
  target: string;
}

/** A precondition that has passed its adapter, and has yet to meet the closure. */
export type Offer = Omit<BoundPrecondition, "coverage" | "unprotectedCount"> & {
  /** The caller listed the facts, so each must be in the closure. */
  listed: boolean;
};

const sameFact = (one: FactRef) => (other: FactRef) =>
  one.key === other.key && one.source === other.source;

const refused = (detail: string) => new Refusal("precondition_refused", detail);

/** The adapter's entry for a target. Throws unless this lineage may send there. */
export function listedTarget(adapter: Registration, { lineage, target }: Use) {
  if (!(adapter.prefixes?.some((prefix) => lineage.startsWith(prefix)) ?? true)) {
    throw refused(`The lineage ${lineage} is outside the prefixes of the adapter ${adapter.name}.`);
  }
  const entry = adapter.targets.find(({ url }) => url === target);
  if (entry) return entry;
  throw new Refusal(
    "target_not_listed",
    `The adapter ${adapter.name} does not list this target. URLs are compared exactly: use a listed one, or have an admin add it.`,
  );
}

/** The facts that the target's token protects for this effect. */
export function protectable(adapter: Registration, use: Use & { effect: unknown }): FactRef[] {
  const facts = listedTarget(adapter, use).protects.flatMap(({ keySuffixFrom, ...fact }) => {
    if (keySuffixFrom === undefined) return [fact];
    const suffix = memberOf(use.effect, keySuffixFrom);
    const usable = typeof suffix === "string" || Number.isSafeInteger(suffix);
    return usable ? [{ ...fact, key: `${fact.key}${suffix}` }] : [];
  });
  return distinct(facts);
}

function memberOf(effect: unknown, name: string): unknown {
  if (typeof effect !== "object" || effect === null || Array.isArray(effect)) return undefined;
  return Object.getOwnPropertyDescriptor(effect, name)?.value;
}

function distinct(facts: FactRef[]): FactRef[] {
  return facts.filter((fact, index) => facts.findIndex(sameFact(fact)) === index);
}

/** Checks what a caller asks for against what an admin registered. */
export function offerPrecondition(
  input: PreconditionInput,
  adapter: Registration,
  use: Use & { effect: unknown },
): Offer {
  const { name, mechanism, runsIn, remembersForMs } = adapter;
  const able = protectable(adapter, use);
  if (mechanism === "http_etag" && !isStrongEtag(input.token)) {
    throw new Refusal("weak_token", `precondition.token: ${WEAK_TOKEN}.`);
  }
  for (const setting of ["mechanism", "replay"] as const) {
    if ((input[setting] ?? adapter[setting]) === adapter[setting]) continue;
    throw refused(
      `The ${setting} of the adapter ${name} is ${adapter[setting]}, not ${input[setting]}.`,
    );
  }
  const beyond = input.protects?.find((fact) => !able.some(sameFact(fact)));
  if (beyond) {
    throw refused(
      `The adapter ${name} is not registered to protect ${factName(beyond)} at this target.`,
    );
  }
  return {
    adapter: name,
    mechanism,
    replay: adapter.replay,
    runsIn,
    remembersForMs,
    tokenDigest: tokenDigest(input.token),
    protects: distinct(input.protects ?? able),
    listed: input.protects !== undefined,
  };
}

/** Works out coverage from the facts that the revision requires, at any depth. */
export function bindPrecondition(
  { listed, ...offer }: Offer,
  closure: { factCount: number; has(fact: FactRef): boolean },
): BoundPrecondition {
  const outside = offer.protects.filter((fact) => !closure.has(fact));
  if (listed && outside[0]) {
    throw refused(
      `The revision does not require ${factName(outside[0])}. Leave it out of precondition.protects.`,
    );
  }
  const protects = offer.protects.filter((fact) => !outside.includes(fact));
  const unprotectedCount = closure.factCount - protects.length;
  const coverage = unprotectedCount === 0 ? "full" : "partial";
  return { ...offer, protects, coverage, unprotectedCount };
}

/** Throws if the adapter no longer promises what the lease was bound to. */
export function requireSamePromise(
  bound: BoundPrecondition,
  adapter: Registration,
  use: Use & { effect: unknown },
): void {
  const able = protectable(adapter, use);
  const same =
    bound.mechanism === adapter.mechanism &&
    bound.replay === adapter.replay &&
    bound.runsIn === adapter.runsIn &&
    bound.remembersForMs <= adapter.remembersForMs &&
    bound.protects.every((fact) => able.some(sameFact(fact)));
  if (same) return;
  throw refused(
    `The adapter ${adapter.name} has changed since the lease was issued. Take a new lease.`,
  );
}
