import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { gitRepository } from "#test/durable-objects/source/kinds/github/repository.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService, startService } from "#test/support/service.ts";

const origin = await startOrigin();
afterAll(origin.close);
const service = sharedService({ args: ["--allow-private-urls", "--cron-every", "1s"] });
const source = (args, env) => cli(["source", ...args], { env: { ...service.env, ...env } });
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const html = (body) => ({ headers: { "content-type": "text/html" }, body });

async function planOn({ freshLineage }, name, key) {
  const lineage = freshLineage();
  const reads = lineage.track();
  await reads.source(name, key);
  const artifact = await reads.publish({ id: "plan", kind: "plan", payload: {} });
  const gate = async () =>
    (await lineage.gate({ artifact, effect: {}, target: "t", operation: "o" })).code ?? "allowed";
  return { lineage, gate };
}

test("Cron finds a changed page while another host hangs, and the lineage says so", async () => {
  const hanging = await startOrigin({ "*": () => undefined });
  onTestFinished(hanging.close);
  await service.stillholds
    .source("hangs")
    .put({ kind: "url", url: hanging.url, predicate: "url_etag", everyMs: 1000 });
  origin.pages["/terms"] = ({ headers }) =>
    headers["x-key"] === "s3cret" ? html("<main>30 days</main>") : { status: 401 };
  const flags = ["--selector", "main", "--every", "1s", "--header-env", "X-Key=TERMS_KEY"];
  const added = await source(["add", "terms", "--url", `${origin.url}/terms`, ...flags], {
    TERMS_KEY: "s3cret",
  });
  expect(added).toMatchObject({ code: 0, stdout: "terms is a url source.\n" });

  const { lineage, gate } = await planOn(service, "terms", "content");
  origin.pages["/hook"] = { status: 204 };
  const { secret } = await lineage.endpoints.put("chat", {
    url: `${origin.url}/hook`,
    on: ["stale"],
  });
  expect(await gate()).toBe("allowed");
  await eventually(() => expect(hanging.requests).not.toEqual([]));
  origin.pages["/terms"] = html("<main>14 days</main>");
  await eventually(() => expect(origin.requestsTo("/hook")).toHaveLength(1));
  const [{ body, headers }] = origin.requestsTo("/hook");
  expect(new Webhook(secret).verify(body, headers).type).toBe("lineage.stale");
  expect(await gate()).toBe("artifact_stale");

  const { stdout } = await source(["show", "terms"]);
  expect(stdout).toMatch(/headers +X-Key\n[\s\S]*content +current +generation 2/);
  expect(stdout).not.toContain("s3cret");
  const [{ version }] = await service.stillholds.source("terms").read(["content"]);
  expect(stdout).toContain(` ${version.slice(0, 19)}…\n`);
  expect((await source(["show", "terms", "--json"])).stdout).toContain(version);
  expect((await source(["list"])).stdout).toMatch(/terms +url +ok +http/);
  expect(await service.stillholds.cron()).toMatchObject({
    periodMs: 1000,
    scheduled: 2,
  });
  expect((await source(["remove", "hangs"])).code).toBe(0);
});

test("Cron polls GitHub", async () => {
  const repo = gitRepository(Date.now);
  const api = await repo.serveApi();
  const flags = [
    "--github",
    "acme/shop",
    "--token-env",
    "TOKEN",
    "--api-url",
    api.url,
    "--every",
    "1s",
  ];
  const added = await source(["add", "code", ...flags], { TOKEN: "t0ken" });
  expect(added).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\/v1\/webhooks\/code\nSecret +whsec_/),
  });
  const { gate } = await planOn(service, "code", "paths:src/auth/**");
  expect(await gate()).toBe("allowed");
  repo.commit("src/auth/jwt.ts");
  await eventually(async () => expect(await gate()).toBe("artifact_stale"));
  await source(["remove", "code"]);
});

test("adding a branch again keeps its API, and says which settings that changed", async () => {
  const api = await gitRepository(Date.now).serveApi();
  const add = (...flags) =>
    source(["add", "again", "--github", "acme/shop", ...flags], { TOKEN: "t0ken" });
  const first = await source(["add", "again", "--ref", "main", "--api-url", api.url]);
  expect(first.stdout).not.toContain("changed");
  await add("--every", "1h");
  expect((await service.stillholds.source("again").status()).config.apiUrl).toBe(api.url);
  await add("--token-env", "TOKEN", "--every", "1h");
  const second = await add();
  expect(second.code).toBe(0);
  expect(second.stdout).toMatch(/changed:\n +everyMs +3600000 → 300000\n +maxAgeMs .*\n$/);
  expect((await service.stillholds.source("again").status()).config.apiUrl).toBe(api.url);
  expect((await add("--ref", "next")).stdout).toContain("its old facts is stale");
  await source(["remove", "again"]);
});

test("add warns of a page with a clock in it, and refresh tells a failure from a change", async () => {
  origin.pages["/clock"] = () => html(`Terms <footer>${Math.floor(Date.now() / 1000)}</footer>`);
  expect((await source(["add", "clock", "--url", `${origin.url}/clock`])).stdout).toMatch(
    /CSS selector/,
  );
  origin.pages["/clock"] = html("Terms");
  expect(await source(["refresh", "clock"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("clock changed"),
  });
  origin.pages["/clock"] = { status: 503 };
  expect(await source(["refresh", "clock"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("503"),
  });
  expect((await source(["show", "clock"])).stdout).toMatch(/\nfailing +since \d{4}-/);
});

test.each([
  [["add", "x", "--selector", "main"], "--selector does not go with a push source"],
  [
    ["add", "x", "--github", "a/b", "--token-env", "ghp_typedByMistake"],
    "Give its name, not its value",
  ],
  [["show", "nobody"], 'no source "nobody"'],
])("%j is refused with advice", async (args, advice) => {
  const { code, stderr } = await source(args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(advice)]);
  expect(stderr).not.toContain("ghp_");
});

test("an export restores as Windows saves it, and a cut or newer one restores nothing", async () => {
  const policy = service.stillholds.source("policy");
  await source(["add", "policy"]);
  for (const key of ["a", "b", "c"]) await policy.set(key, { value: "é".repeat(100_000) });
  const { stdout } = await source(["export", "policy"]);
  const file = join(tempFolder(), "policy.jsonl");
  const restore = (content) => {
    writeFileSync(file, content);
    return source(["restore", "copy", file]);
  };
  expect((await restore(stdout.split("\n")[0])).stderr).toContain("cut off");
  expect((await restore(stdout.replace('"version":1', '"version":2'))).stderr).toContain(
    "newer version",
  );
  await expect(service.stillholds.source("copy").status()).rejects.toThrow("no source");
  expect(
    (await restore(Buffer.from(`\ufeff${stdout.replaceAll("\n", "\r\n")}`, "utf16le"))).code,
  ).toBe(0);
  expect(await service.stillholds.source("copy").read(["c"])).toMatchObject([
    { status: "suspect", value: "é".repeat(100_000) },
  ]);
  expect((await source(["rotate-secret", "copy", "--overlap", "0s"])).stdout).toContain("whsec_");
});

test("with Cron dead, the fact turns suspect and the gate denies", async () => {
  const quiet = await startService({ args: ["--allow-private-urls", "--cron-every", "1d"] });
  onTestFinished(() => quiet.stop());
  origin.pages["/rates"] = { body: "1.08" };
  const settings = {
    kind: "url",
    url: `${origin.url}/rates`,
    predicate: "url_etag",
    everyMs: 1000,
    maxAgeMs: 1500,
  };
  await quiet.stillholds.source("rates").put(settings);
  const { gate } = await planOn(quiet, "rates", "content");
  await eventually(async () => expect(await gate()).toBe("dependency_unverified"));
  expect(origin.requestsTo("/rates")).toHaveLength(1);
});

test("by default, loopback is refused wherever a URL is taken", async () => {
  const strict = await startService();
  onTestFinished(() => strict.stop());
  const url = `${origin.url}/inside`;
  const policy = strict.stillholds.source("policy");
  await policy.put({ kind: "push" });
  for (const attempt of [
    () => policy.put({ kind: "url", url, predicate: "url_etag" }),
    () => policy.put({ kind: "github", ref: "main", repository: "a/b", token: "t", apiUrl: url }),
    () => policy.endpoints.put("chat", { url }),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: "url_refused", status: 422 });
  }
  expect(origin.requestsTo("/inside")).toEqual([]);
});

test("a source that is added with --keep-value gives an agent the part that it pins", async () => {
  const rates = (value) => ({ body: JSON.stringify(value) });
  origin.pages["/rates"] = rates({ usd: 1.1, yen: 160 });
  const added = await source(["add", "rates", "--url", `${origin.url}/rates`, "--keep-value"]);
  expect(added).toMatchObject({ code: 0, stdout: "rates is a url source.\n" });

  const lineage = service.freshLineage();
  const reads = lineage.track();
  const { value } = await reads.source("rates", "content", { fields: ["/usd"] });
  expect(value).toEqual({ usd: 1.1 });
  const artifact = await reads.publish({ id: "plan", kind: "plan", payload: {} });
  async function allowedAt(next) {
    origin.pages["/rates"] = rates(next);
    await service.stillholds.source("rates").refresh();
    return (await lineage.gate({ artifact, effect: {}, target: "t", operation: "o" })).allowed;
  }
  expect(await allowedAt({ usd: 1.1, yen: 170 })).toBe(true);
  expect(await allowedAt({ usd: 1.2, yen: 170 })).toBe(false);
});
