import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { shellOn } from "#test/cli/shell.ts";
import { root, run, tempFolder } from "#test/support/cli.ts";
import { lacksPromtool, promtool } from "#test/support/needs.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

const ALERTS = join(root, "examples/prometheus/alerts.yml");

const ask = ({ url }, key = ADMIN_KEY) =>
  fetch(`${url}/metrics`, { headers: key ? { authorization: `Bearer ${key}` } : {} });

/** Each series, by its name and labels as they are written. */
async function scrape(service) {
  const lines = (await (await ask(service)).text()).trimEnd().split("\n");
  const samples = lines.filter((line) => !line.startsWith("#")).map((line) => line.split(" "));
  return Object.fromEntries(samples.map(([series, value]) => [series, Number(value)]));
}

async function started(options) {
  const service = await startService(options);
  onTestFinished(() => service.stop());
  return service;
}

/** An allow, a wait for approval, a source's change that has a holder, two denials and a suspect fact. */
async function busy(service) {
  const { lineage, gate } = await shellOn(service);
  const source = service.stillholds.source(lineage.name);
  await source.put({ kind: "push" });
  await source.observe({ key: "limit", value: 1 });
  const dependencies = [{ source: source.name, key: "limit", generation: 1 }];
  const draft = { id: "refund", kind: "plan", payload: 1, dependencies };
  const artifact = await lineage.artifacts.publish(draft);
  await gate({ artifact });
  await source.observe({ key: "limit", value: 2, overwrite: true });
  await gate({ artifact });
  await gate({ artifact });
  await gate({ artifact, shadow: true });
  await source.observe({ key: "limit", status: "suspect", cause: "No answer.", overwrite: true });
  const plan = { id: "plan", revision: 1 };
  await lineage.approvals.ask({ artifact: plan, effect: 2, target: "bank", operation: "pay" });
  await lineage.history().next();
}

const figuresAfter = (rounds) => ({
  'stillholds_decisions_total{code="allowed",database="1"}': rounds,
  'stillholds_decisions_total{code="artifact_stale",database="1"}': 2 * rounds,
  'stillholds_decisions_total{code="lease_expired",database="1"}': 0,
  'stillholds_shadow_denials_total{code="artifact_stale",database="1"}': rounds,
  'stillholds_approvals_waiting{database="1"}': rounds,
  stillholds_suspect_sources: rounds,
  stillholds_settle_seconds_count: 2 * rounds,
  'stillholds_settle_seconds_bucket{le="+Inf"}': 2 * rounds,
});

test("the figures outlast the process that counted them, and more lineages make no more series", async () => {
  const data = tempFolder();
  const first = await started({ data });
  const series = Object.keys(await scrape(first));
  await busy(first);
  await expect.poll(() => scrape(first)).toMatchObject(figuresAfter(1));
  await first.stop();

  const second = await started({ data });
  expect(await scrape(second)).toMatchObject(figuresAfter(1));
  await busy(second);
  await expect.poll(() => scrape(second)).toMatchObject(figuresAfter(2));
  expect(Object.keys(await scrape(second))).toEqual(series);
});

test("metrics take a read key with no prefixes", async () => {
  const service = await started();
  const statusWith = async (scopes, more) => {
    const { key } = await service.stillholds.keys.create({ name: "prometheus", scopes, ...more });
    return (await ask(service, key)).status;
  };
  expect(await statusWith(["read"])).toBe(200);
  expect(await statusWith(["read"], { prefixes: ["a-"] })).toBe(403);
  expect(await statusWith(["gate"])).toBe(403);
  expect((await ask(service, null)).status).toBe(401);
});

describe.skipIf(lacksPromtool())("promtool", () => {
  test("finds nothing wrong with the metrics, and the example alerts name only those that exist", async () => {
    const service = await started();
    await busy(service);
    const response = await ask(service);
    expect(response.headers.get("content-type")).toContain("text/plain; version=0.0.4");
    const input = await response.text();
    expect(await run(promtool, ["check", "metrics"], { input })).toMatchObject({ code: 0 });
    const damaged = await run(promtool, ["check", "metrics"], { input: `${input}x{ 1\n` });
    expect(damaged.code).not.toBe(0);
    const named = readFileSync(ALERTS, "utf8").match(/stillholds_\w+/g);
    expect(named.filter((name) => !input.includes(`\n${name}`))).toEqual([]);
  });

  test.each([
    [1, 100, []],
    [30, 10, [{ labels: '{alertname="StillholdsDenyingMuch"}', value: 1 }]],
  ])(
    "judges %i denials and %i allows a minute as the alerts mean to",
    async (denied, allowed, firing) => {
      const counter = (code, step) => ({
        series: `stillholds_decisions_total{code="${code}",database="1"}`,
        values: `0+${step}x20`,
      });
      const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
      const tests = [
        {
          interval: "1m",
          input_series: [counter("artifact_stale", denied), counter("allowed", allowed)],
          promql_expr_test: [{ expr, eval_time: "15m", exp_samples: firing }],
        },
      ];
      const file = join(tempFolder(), "test.yml");
      writeFileSync(file, JSON.stringify({ rule_files: [ALERTS], tests }));
      const result = await run(promtool, ["test", "rules", file]);
      expect(result.code, result.stderr).toBe(0);
    },
  );
});
