import { expect, onTestFinished, test } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { tempFolder } from "#test/support/cli.ts";
import { memoryTarget } from "#test/support/memory-target.ts";
import { startOrigin } from "#test/support/origin.ts";
import { crashingService } from "./crashing-service.ts";
import { LINEAGES, SOURCE, storiesFor } from "./stories.ts";

const KILLS = Number(process.env.CRASH_KILLS ?? 20);
const CLIENTS = 8;
const HANG_MS_PER_KILL = 45_000;

async function prepare(ok, target) {
  await ok("PUT", SOURCE, { kind: "push", holdMs: 1500 });
  const targets = [{ url: target.url, protects: [{ key: "account:", keySuffixFrom: "id" }] }];
  await ok("PUT", "/v1/adapters/shop", { runsIn: "service", replay: "deduplicated", targets });
  const scopes = ["read", "gate", "authority:shop"];
  const { key } = await ok("POST", "/v1/keys", { name: "agent", scopes });
  target.agent = { authorization: `Bearer ${key}` };
  for (const lineage of LINEAGES) {
    await ok("POST", `${lineage}/observations`, { key: "steady", version: "v1", value: 1 });
    await ok("PUT", `${lineage}/settings`, { maxEvidenceAgeMs: 300_000 });
  }
}

async function historyOf(ok, owner) {
  const events = [];
  for (let after = 0; after !== null; ) {
    const page = await ok("GET", `${owner}/history?limit=1000&after=${after}`);
    events.push(...page.events);
    after = page.next;
  }
  expect(verifyChain(events)).toMatchObject({ ok: true });
  expect(events.filter(({ type }) => /diverged|faulted/.test(type))).toEqual([]);
  return events;
}

const repeated = (values) => values.filter((value, at) => value && values.indexOf(value) < at);

function checkDecisions(events, answered) {
  const recorded = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
  const [allows, denials] = [recorded("gate.allowed"), recorded("gate.denied")];
  for (const name of ["leaseId", "onceKey"]) {
    expect(allows.some((data) => data[name])).toBe(true);
    expect(repeated(allows.map((data) => data[name]))).toEqual([]);
  }
  expect(repeated([...allows, ...denials].map(({ decisionId }) => decisionId))).toEqual([]);
  const lost = answered.filter(
    ({ allowed, decisionId }) =>
      !(allowed ? allows : denials).some((data) => data.decisionId === decisionId),
  );
  expect(lost).toEqual([]);
}

test(`clients race while the service is killed ${KILLS} times, and every promise holds`, {
  timeout: KILLS * HANG_MS_PER_KILL,
}, async () => {
  const target = memoryTarget();
  const origin = await startOrigin({ "/pay": target.page });
  target.url = `${origin.url}/pay`;
  const service = await crashingService(tempFolder());
  onTestFinished(() => Promise.all([service.stop(), origin.close()]));
  const { ok, decisions, stories } = storiesFor(service, target);
  await prepare(ok, target);

  const told = [];
  const cuts = () => service.lives.filter(({ killed }) => killed).map(({ cut }) => cut);
  let racing = true;
  async function client(_, number) {
    for (let turn = number; racing; turn++) {
      const story = stories[turn % stories.length];
      const lineage = LINEAGES[Math.floor(turn / stories.length + number) % LINEAGES.length];
      const id = `${story.name}-${number}-${turn}`;
      told.push({ story, id, stillTrue: await story(lineage, id) });
    }
  }
  async function killer() {
    // Kills follow answers, not the clock, so they meet the same work on a machine of any speed.
    // One that comes when every answer is already on its way cuts nothing, and may be made up for.
    const enough = (kill) => kill >= KILLS && cuts().filter(Boolean).length >= KILLS / 2;
    for (let kill = 0; kill < 3 * KILLS && racing && !enough(kill); kill++) {
      await service.killAfter(5 + ((kill * 37) % 70), kill % 3 === 2 ? "serve" : "workerd");
    }
  }
  const stopRacing = () => {
    racing = false;
  };
  const clients = Array.from({ length: CLIENTS }, client);
  await Promise.all([killer().then(stopRacing), ...clients]).finally(stopRacing);

  // The last stories have met no crash yet.
  await Promise.all([service.killAfter(0, "workerd"), ok("GET", "/health")]);
  for (const { stillTrue } of told) await stillTrue();
  for (const lineage of LINEAGES) {
    const answered = decisions.filter((decision) => decision.lineage === lineage);
    checkDecisions(await historyOf(ok, lineage), answered);
    expect(await ok("POST", `${lineage}/integrity`, {})).toMatchObject({ ok: true });
  }
  const changes = (await historyOf(ok, SOURCE)).filter(({ type }) => type === "fact.changed");
  const changed = told.filter(({ story }) => story.name === "sourceChange").map(({ id }) => id);
  expect(changes.map(({ data }) => data.key).sort()).toEqual(changed.sort());

  const allowed = decisions.filter((decision) => decision.allowed).length;
  const seen = {
    kills: cuts().length,
    killsThatCutRequests: cuts().filter(Boolean).length,
    requestsCut: cuts().reduce((sum, cut) => sum + cut),
    stories: told.length,
    allows: allowed,
    denials: decisions.length - allowed,
    effects: target.effects.length,
  };
  console.info(seen);
  expect(seen.killsThatCutRequests).toBeGreaterThanOrEqual(KILLS / 2);
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
  expect(new Set(told.map(({ story }) => story)).size).toBe(stories.length);
});
