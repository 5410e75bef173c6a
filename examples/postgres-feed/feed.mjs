// Sends the changes that feed.sql queues to a push source. See docs/postgres.md.
//   DATABASE_URL=postgres://… node feed.mjs SOURCE [--once]
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { Stillholds } from "stillholds";

const POLL_MS = 500;
const HEARTBEAT_MS = 30_000;

const [name, flag] = process.argv.slice(2);
if (!name) throw new Error("Name a push source: node feed.mjs SOURCE [--once]");
const source = new Stillholds().source(name);
const db = new pg.Client(process.env.DATABASE_URL);
await db.connect();

/** Sends a key's newest change. It leaves the queue only once the source has settled it. */
async function send(key) {
  // The generation is read before the queue. A feed that was overtaken, or a request that lingers
  // from one that died, then meets a conflict and cannot undo a newer change.
  const [fact] = await source.read([key]).catch(unless(["fact_not_found", "invalid_request"], []));
  const newest =
    "select id, value::text from stillholds_changes where key = $1 order by id desc limit 1";
  const [change] = (await db.query(newest, [key])).rows;
  if (!change) return;
  const write = { key, version: change.id, expectedGeneration: fact?.generation ?? 0 };
  const written =
    change.value !== null &&
    (await source.observe({ ...write, value: exactly(change.value) }).catch(unless(TOO_MUCH)));
  if (!written) await withdraw(write, change.value === null ? "The row was deleted." : REFUSED);
  await db.query("delete from stillholds_changes where key = $1 and id <= $2", [key, change.id]);
}

const TOO_MUCH = ["invalid_request", "invalid_json", "body_too_large"];
const REFUSED = "The row is more than a fact can hold.";

/** A revocation needs a fact, and does not move one that is revoked. So a version is written first. */
async function withdraw(write, cause) {
  const { key } = write;
  const doubted = await source
    .observe({ ...write, value: null, status: "suspect", cause })
    .catch(unless(["invalid_request"]));
  if (!doubted)
    return console.error(`Skipped ${JSON.stringify(key)}, which cannot be a fact's key.`);
  await source.observe({
    key,
    status: "revoked",
    cause,
    expectedGeneration: doubted.observation.generation,
  });
}

/** Parses a row. A number with more digits than a double keeps, such as a large bigint, becomes text. */
function exactly(json) {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?[\d.]+/g;
  const isLong = (token) =>
    token[0] !== '"' && token.replace(/(\.\d*?)0+$/, "$1").replace(/\D/g, "").length > 15;
  return JSON.parse(json.replace(tokens, (token) => (isLong(token) ? `"${token}"` : token)));
}

function unless(codes, instead) {
  return (error) => {
    if (codes.includes(error.code)) return instead;
    throw error;
  };
}

// There is no cursor: a change that commits late is found by the next pass, however low its id.
for (let beatAt = 0; ; await sleep(POLL_MS)) {
  const startedAt = new Date();
  const { rows } = await db.query(
    "select key from stillholds_changes group by key order by min(id)",
  );
  let isComplete = true;
  for (const { key } of rows) {
    const overtaken = await send(key).catch(unless(["generation_conflict"], true));
    if (overtaken) isComplete = false;
  }
  // A plan that pins "feed" is denied once a change may have waited longer than this.
  if (isComplete && startedAt - beatAt > HEARTBEAT_MS / 3) {
    const observedAt = startedAt.toISOString();
    await source.observe({ key: "feed", value: true, validForMs: HEARTBEAT_MS, observedAt });
    beatAt = startedAt;
  }
  if (isComplete && flag === "--once") break;
}
await db.end();
