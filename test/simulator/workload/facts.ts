import { iso } from "./client.ts";
import { contentOf, newVersion, refill, spend } from "./values.ts";

/** Every write of the last key says how long it is valid, and no write of the others does. */
export const KEYS = ["a", "b", "perishable"];
const VALIDITIES_MS = [1500, 5000, 20_000];
const OLDEST_READING_MS = 2000;
const SETTLE_POLLS = 12;

export const latestReading = (client, { owner, key }) =>
  client.readings.get(`${owner}/${key}`)?.at(-1);

/** A late answer is ignored. A read never is, since a restore can take a generation back. */
function learn(client, { owner, key }, observation, isRead = false) {
  const readings = client.readings.get(`${owner}/${key}`) ?? [];
  if (isRead || observation.generation >= (readings.at(-1)?.generation ?? 0))
    readings.push(observation);
  client.readings.set(`${owner}/${key}`, readings);
}

/** One of a lineage's own facts, or a source's. */
export function anyFact({ random, world }, lineage = random.pick(world.lineages)) {
  const owner = random.chance(0.55) ? random.pick(world.sources) : lineage;
  return { owner, key: random.pick(KEYS) };
}

export async function readFact(client, fact) {
  const { owner, key } = fact;
  const { answer, refusal } = await (owner.startsWith("source/")
    ? client.call(owner, "read", { keys: [key] })
    : client.call(owner, "getObservation", { key }));
  if (answer) learn(client, fact, answer.observation ?? answer.observations[0], true);
  else if (refusal.code.endsWith("_not_found")) client.readings.delete(`${owner}/${key}`);
}

const WRITES = {
  change: (client, readings) => contentOf(client, newVersion(client, readings?.at(-1).version)),
  spend: (client, readings) =>
    contentOf(client, newVersion(client, readings.at(-1).version, spend)),
  refill: (client, readings) =>
    contentOf(client, newVersion(client, readings.at(-1).version, refill), true),
  revert: (client, readings) => contentOf(client, client.random.pick(readings).version),
  confirm: (client, readings) => contentOf(client, readings.at(-1).version),
  dispute: (_, readings) => ({ version: readings.at(-1).version, value: "secret-other" }),
  suspect: () => ({ status: "suspect", cause: "unreachable" }),
  revoke: () => ({ status: "revoked" }),
};

export async function writeFact(client, fact, kind, fields = {}) {
  const { random, world } = client;
  const readings = client.readings.get(`${fact.owner}/${fact.key}`);
  const input = {
    key: fact.key,
    ...WRITES[readings ? kind : "change"](client, readings),
    expectedGeneration: readings?.at(-1).generation,
    eventId: random.chance(0.3) ? client.unique("event") : undefined,
  };
  let readAt;
  if (input.version !== undefined) {
    const ageMs = random.chance(0.25) ? random.between(1, OLDEST_READING_MS) : 0;
    if (random.chance(0.9)) {
      input.observedAt = iso(world.clock.now() - ageMs);
      readAt = world.scheduler.now - ageMs;
    }
    if (fact.key === "perishable") input.validForMs = random.pick(VALIDITIES_MS);
  }
  const notes = { readAt, trueValue: input.value ?? client.values.get(input.version) };
  const { answer, refusal } = await client.call(
    fact.owner,
    "observe",
    { ...input, ...fields },
    notes,
  );
  if (answer) learn(client, fact, answer.observation);
  else if (refusal.code === "source_not_found") await putSource(client, fact.owner);
  else if (refusal.code !== "unavailable") await readFact(client, fact);
  return answer;
}

export function disturbFact(client, fact = anyFact(client)) {
  const kinds = ["change", "change", "revert", "suspect", "suspect", "dispute", "revoke"];
  return writeFact(client, fact, client.random.pick(kinds));
}

/** Reads a fact again, or gives a spoiled one a new version. */
export function mendFact(client, fact = anyFact(client)) {
  const spoiled = ["disputed", "revoked"].includes(latestReading(client, fact)?.status);
  return writeFact(client, fact, spoiled ? "change" : "confirm");
}

/** Asks until a change has settled, or patience ends. */
export async function awaitSettling(client, source, answer) {
  let settled = answer?.settled;
  for (let poll = 0; settled === false && poll < SETTLE_POLLS; poll++) {
    await client.world.scheduler.sleep(client.random.between(1, 700));
    settled = (await client.call(source, "settle", {})).answer?.settled;
  }
}

export const putSource = (client, source) =>
  client.call(source, "put", { kind: "push", holdMs: client.random.pick([300, 2000, 5000]) });

export async function remakeSource(client, source = client.random.pick(client.world.sources)) {
  await client.call(source, "remove", {});
  await putSource(client, source);
  for (const key of KEYS) {
    client.readings.delete(`${source}/${key}`);
    if (client.random.chance(0.7)) await writeFact(client, { owner: source, key }, "change");
  }
}
