import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "@langchain/langgraph";
import { Stillholds } from "stillholds";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkClaims } from "#claims/index.ts";
import { verifyChain } from "#core/chain.ts";
import { cli, root, tempFolder } from "#test/support/cli.ts";
import { memoryTarget } from "#test/support/memory-target.ts";
import { checkout } from "#test/support/repository.ts";
import { startService } from "#test/support/service.ts";
import { unpack } from "../../scripts/upgrade/archive.mjs";
import * as shop from "../../scripts/upgrade/shop.mjs";

const FIXTURES = join(root, "test/fixtures/upgrade");
const L = "/v1/lineages/orders";
const S = "/v1/sources/policy";

// Nothing here may rest on what expires or is swept, such as an open lease: the data only gets older.
describe.for(readdirSync(FIXTURES))("what version %s wrote", (version) => {
  const file = (name) => join(FIXTURES, version, name);
  const json = (name) => JSON.parse(readFileSync(file(name), "utf8"));
  const expected = json("expected.json");

  async function open(args = []) {
    const data = unpack(file("data.json.br"), tempFolder());
    const { url, stop } = await startService({
      data,
      args,
      env: { STILLHOLDS_ADMIN_KEY: shop.ADMIN_KEY },
    });
    onTestFinished(() => stop());
    async function call(method, path, body = undefined, key = shop.ADMIN_KEY) {
      const headers = { authorization: `Bearer ${key}` };
      return (await fetch(url + path, { method, headers, body: JSON.stringify(body) })).json();
    }
    return { url, call };
  }

  test("its migrations are unchanged, since a change would never reach a store that has had them", () => {
    expect(Object.keys(json("migrations.json"))).not.toEqual([]);
    expect(shop.migrationHashes()).toMatchObject(json("migrations.json"));
  });

  test.for(["1", "3"])(
    "its data folder keeps every promise, and takes new work, with %s of D1",
    async (count) => {
      const { call } = await open(["--history-databases", count]);
      const { agent, revoked } = expected.keys;
      async function verdict(path, body) {
        const { allowed, code } = await call("POST", L + path, body, agent);
        return allowed ? "allowed" : code;
      }
      const gate = (id, more) =>
        verdict("/gate", { artifact: { id, revision: 1 }, ...shop.ACTION, ...more });

      expect(await call("GET", "/v1/whoami", undefined, revoked)).toMatchObject({ status: 401 });
      expect(await call("GET", "/v1/lineages/other", undefined, agent)).toMatchObject({
        status: 403,
      });
      expect(await call("GET", `${L}/observations/price`)).toMatchObject({
        observation: { version: "v2", generation: 2, value: { of: "price" } },
      });
      expect(await call("GET", `${L}/artifacts/child/1`)).toMatchObject({
        artifact: { status: "fresh", payload: { id: "child" } },
      });
      expect((await call("GET", S)).source.subscribers).toBe(1);
      expect(await gate("child")).toBe("allowed");
      await expect.poll(() => gate("shared")).toBe("allowed");
      expect(await gate("stale")).toBe("artifact_stale");
      expect(await gate("suspect")).toBe("dependency_unverified");
      expect(await gate("fresh", { onceKey: "refund:1" })).toBe("effect_already_used");
      const { effect } = shop.ACTION;
      expect(await verdict(`/leases/${expected.leaseId}/gate`, { effect })).toBe("lease_consumed");

      const receipt = json("receipt.json");
      expect(await call("GET", `${L}/attempts/${receipt.statement.attemptId}/receipt`)).toEqual({
        receipt,
      });
      expect(await call("GET", "/v1/signing-keys")).toMatchObject(json("signing-keys.json"));

      // The same content is no change only if its digest is still made in the same way.
      const same = { key: "order", version: "v1", value: { of: "order" } };
      expect(await call("POST", `${L}/observations`, same)).toMatchObject({ changed: false });
      const moved = (key) => ({ key, version: "v2", value: 2, expectedGeneration: 1 });
      await call("POST", `${L}/observations`, moved("order"));
      await expect
        .poll(() => call("POST", `${S}/observations`, moved("limit")))
        .toMatchObject({ settled: true });
      for (const id of ["child", "shared"]) expect(await gate(id)).toBe("artifact_stale");

      for (const [owner, hashes] of Object.entries(expected.history)) {
        const { events } = await call("GET", `${owner}/history?limit=1000`);
        expect(verifyChain(events)).toMatchObject({ ok: true });
        expect(events.length).toBeGreaterThan(hashes.length);
        expect(events.slice(0, hashes.length).map(({ hash }) => hash)).toEqual(hashes);
      }
      expect(await call("GET", `/v1/decisions/${expected.allowId}`)).toMatchObject({
        decision: { allowed: true },
        complete: true,
      });
      expect(await call("GET", `/v1/decisions/${expected.unshippedId}`)).toMatchObject({
        decision: { code: "artifact_stale" },
      });
      const { decisions } = await call("GET", `${L}/decisions?verdict=denied`);
      expect(decisions.map(({ id }) => id)).toContain(expected.unshippedId);
      expect(await call("POST", `${L}/integrity`, {})).toMatchObject({ ok: true, faulted: false });
    },
  );

  test("its LangGraph thread, which waits for approval, runs the effect once", async () => {
    const { url } = await open();
    const target = memoryTarget();
    const graph = shop.refundGraph(
      new Stillholds({ url, key: expected.keys.agent, timeoutMs: 60_000 }),
      shop.loadCheckpoints(readFileSync(file("langgraph.json"), "utf8")),
      (to, init) => target.handle(new Request(to, init)),
    );
    const { fencedResult } = await graph.invoke(new Command({ resume: true }), shop.THREAD);
    expect(fencedResult).toMatchObject({ status: "committed" });
    expect(target.effects).toEqual([shop.ACTION.effect]);
  });

  test("its receipt verifies offline", async () => {
    const args = ["receipt", "verify", file("receipt.json"), "--keys", file("signing-keys.json")];
    expect(await cli(args)).toMatchObject({ code: 0, stdout: expect.stringContaining("commit-1") });
  });

  test("its claims keep their states with no false alarm, and still notice a change", async () => {
    const repository = checkout(unpack(file("repository.json.br"), tempFolder()));
    async function states() {
      const options = { fetch: shop.fetchPage, allowCommands: true, allowSql: false, write: false };
      const { claims } = await checkClaims({ cwd: repository.cwd, ...options });
      return Object.fromEntries(claims.map(({ id, state }) => [id, state]));
    }
    expect(await states()).toEqual(expected.claims);
    expect(new Set(Object.values(expected.claims))).toEqual(
      new Set(["verified", "valid", "suspect", "stale", "invalidated", "superseded"]),
    );

    repository.commit({ "auth.ts": "export function verify() {}\n" });
    const broken = ["git_paths_unchanged", "file_checksum", "symbol_unchanged", "dependent"];
    const stale = Object.fromEntries(broken.map((id) => [id, "stale"]));
    expect(await states()).toEqual({ ...expected.claims, ...stale });
  });
});
