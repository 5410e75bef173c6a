// What the proxy stops, what it stops needlessly, and what it costs, on recorded runs of an airline's agent.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/run.mjs";
import { AIRLINE_CONFIG, replay } from "./races/replay.mjs";
import { median } from "./support/load.mjs";
import { startStillholds } from "./support/services.mjs";

const path = join(
  process.env.STILLHOLDS_TEST_DATA ?? join(root, "../shared/data"),
  "airline/runs.jsonl",
);
if (!existsSync(path)) {
  console.log(
    "Skipped: it needs airline/runs.jsonl in the folder that STILLHOLDS_TEST_DATA names.",
  );
  process.exit(0);
}
const recorded = readFileSync(path, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const tools = Object.fromEntries(
  recorded.flatMap(({ calls }) => calls.map(({ tool, write }) => [tool, write])),
);
const runs = recorded.slice(0, Number(process.env.RACES_RUNS ?? Infinity));

const service = await startStillholds();
const { key } = await service.admin.keys.create({
  name: "proxy",
  scopes: ["read", "observe", "publish", "gate"],
});
const env = { STILLHOLDS_URL: service.url, STILLHOLDS_KEY: key };
const SET_UPS = {
  direct: undefined,
  "no configuration": { args: [], env },
  "examples/airline/proxy.yaml": { args: ["--config", AIRLINE_CONFIG], env },
};
const results = Object.fromEntries(
  Object.keys(SET_UPS).map((name) => [name, { played: [], races: [] }]),
);
try {
  // The three take turns, so that they meet the same load.
  for (const run of runs) {
    for (const [name, proxy] of Object.entries(SET_UPS)) {
      const { played, races } = await replay(run, tools, proxy);
      results[name].played.push(...played);
      results[name].races.push(...races);
    }
  }
} finally {
  await service.stop();
}

const share = (all, counts) => `${all.filter(counts).length} of ${all.length}`;
const ms = (played, write) =>
  median(played.filter((call) => call.write === write).map((call) => call.ms));
const { direct, ...proxied } = results;
for (const [name, { played, races }] of Object.entries(proxied)) {
  const writes = played.filter((call) => call.write);
  const extra = writes.reduce((sum, call) => sum + call.serverCalls - 1, 0) / writes.length;
  const wrong = races.filter((race) => race.harmful === race.forwarded);
  const added = (write) => {
    const [through, without] = [played, direct.played].map((calls) => ms(calls, write));
    return `${(through - without).toFixed(2)} ms (${through.toFixed(2)} against ${without.toFixed(2)})`;
  };
  console.log(`  ${name}, ${runs.length} runs
    harmful allowed         ${share(
      races.filter((race) => race.harmful),
      (race) => race.forwarded,
    )}
    harmless denied         ${share(
      races.filter((race) => !race.harmful),
      (race) => !race.forwarded,
    )}
    denied with no race     ${share(
      writes.filter((call) => call.succeeds),
      (call) => !call.forwarded,
    )}, and of the writes that the airline refused ${share(
      writes.filter((call) => !call.succeeds),
      (call) => !call.forwarded,
    )}
    added to a read         ${added(false)}
    added to a write        ${added(true)}
    extra calls, each write ${extra.toFixed(1)}`);
  for (const kind of new Set(wrong.map((race) => race.name)))
    console.log(
      `    misjudged: ${kind}, ${share(
        races.filter((race) => race.name === kind),
        (race) => wrong.includes(race),
      )}`,
    );
  if (wrong.some((race) => race.harmful) || writes.some((call) => !call.forwarded))
    process.exitCode = 1;
}
