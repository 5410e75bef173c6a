import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MemoryFilter } from "stillholds/memory";
import { describe, expect, test } from "vitest";
import { all, runExample } from "#test/support/agents.ts";
import { startOrigin } from "#test/support/origin.ts";
import { paths, repository } from "#test/support/repository.ts";
import { lacksMem0, stores } from "./memory-stores.ts";

const states = (verdicts) => verdicts.map(({ state }) => state).join();

async function remembering(kind, storeOptions) {
  const repo = repository({ "auth.ts": "jwt", "db.ts": "postgres" });
  const rows = ["Likes tea", "Reviews on Mondays", "Deploys", "Uses Postgres", "Uses JWTs"].map(
    (text, index) => ({ id: `m-${index}`, text }),
  );
  const store = await stores[kind](rows, storeOptions);
  const open = (options) => new MemoryFilter(store.provider, { cwd: repo.cwd, ...options });
  const recall = async (options) => open(options).filter(await store.search());
  const jwt = async (options) => (await recall(options)).verdicts[4];
  const bindJwt = (options) => open(options).bind("m-4", [paths("auth.ts")]);
  return { ...store, repo, rows, open, recall, jwt, bindJwt };
}

for (const kind of Object.keys(stores)) {
  describe.skipIf(kind === "mem0" && lacksMem0)(kind, () => {
    test("a search loses its stale memories, and an edited one its binding", async () => {
      const { repo, rows, open, search, recall, jwt, bindJwt } = await remembering(kind);
      await bindJwt();
      const found = await search();
      await open().bind(found[3], [paths("db.ts")]);
      expect(states((await recall()).verdicts)).toBe("unbound,unbound,unbound,valid,valid");

      repo.commit({ "auth.ts": "cookies" });
      const { kept, texts, verdicts } = await open().filter(found);
      expect(kept).toEqual(found.slice(0, 4));
      expect(texts).toEqual(rows.slice(0, 4).map(({ text }) => text));
      expect(verdicts[4]).toMatchObject({ kept: false, reason: expect.stringMatching(/auth\.ts/) });

      rows[3].text = "Uses MySQL";
      expect((await recall()).verdicts[3]).toMatchObject({
        state: "unbound",
        reason: "it was edited after it was bound",
      });
      await open().unbind("m-4");
      expect((await jwt()).state).toBe("unbound");
    });

    test("an audit reads every page, and an unknown id is not bound", async () => {
      const { rows, open, bindJwt } = await remembering(kind);
      await bindJwt();
      const verdicts = await all(open().audit());
      expect(verdicts).toMatchObject(rows);
      expect(verdicts[4].state).toBe("valid");
      await expect(open().bind("m-9", [paths("auth.ts")])).rejects.toThrow();
    });
  });
}

test("stale lasts until the memory is bound again, unless nothing may be written", async () => {
  const { repo, jwt, bindJwt } = await remembering("zep");
  await bindJwt();
  for (const write of [false, true]) {
    repo.commit({ "auth.ts": "cookies" });
    expect((await jwt({ write })).state).toBe("stale");
    repo.commit({ "auth.ts": "jwt" });
    expect((await jwt()).state).toBe(write ? "stale" : "valid");
  }
  await bindJwt();
  expect((await jwt()).state).toBe("valid");
});

test("suspect and unbound memories follow their policies", async () => {
  const { rows, open, recall } = await remembering("zep");
  const origin = await startOrigin({ "/": { body: "docs" } });
  await open().bind("m-0", [{ type: "url_exists", url: origin.url }]);
  rows.length = 2;
  origin.pages["/"] = { status: 503 };
  const texts = async (options) => (await recall(options)).texts;
  expect(await texts()).toEqual(["Reviews on Mondays"]);
  expect(await texts({ suspect: "mark", unbound: "drop" })).toEqual(["[unverified] Likes tea"]);
  expect(await texts({ suspect: "keep", unbound: "mark" })).toEqual([
    "Likes tea",
    "[unverified] Reviews on Mondays",
  ]);
  origin.pages["/"] = { body: "docs" };
  expect(states((await recall()).verdicts)).toBe("valid,unbound");
  await origin.close();
  expect(() => open({ suspect: "dorp" })).toThrow("suspect must be keep, mark or drop");
});

test("a binding that cannot be read is suspect, and a newer one is left untouched", async () => {
  const { repo, open, jwt, bindJwt } = await remembering("zep");
  await bindJwt();
  const folder = join(repo.cwd, ".stillholds/memories/zep");
  const path = join(folder, readdirSync(folder)[0]);
  const text = readFileSync(path, "utf8");
  expect(text).not.toContain("JWT");

  writeFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  expect((await jwt()).state).toBe("valid");
  for (const damage of [
    text.slice(0, 50),
    text.replace("sha256:", " sha256:"),
    "",
    JSON.stringify({ ...JSON.parse(text), while: [] }),
  ]) {
    writeFileSync(path, damage);
    expect(await jwt()).toMatchObject({ state: "suspect", kept: false });
    await bindJwt();
  }

  const newer = text.replace('"format": 1', '"format": 2');
  writeFileSync(path, newer);
  expect((await jwt()).reason).toContain("newer version");
  await expect(bindJwt()).rejects.toMatchObject({ code: "store_newer" });
  await expect(open().unbind("m-4")).rejects.toMatchObject({ code: "store_newer" });
  expect(readFileSync(path, "utf8")).toBe(newer);
});

test("a store of your own may be down or read-only, and nothing stale gets through", async () => {
  const { repo, recall, jwt, bindJwt } = await remembering("zep");
  const map = new Map();
  await bindJwt({ store: map });
  repo.commit({ "auth.ts": "cookies" });
  const refuse = () => Promise.reject(new Error("connection refused"));
  const notes = [];
  const readOnly = { get: async (key) => map.get(key) ?? null, set: refuse };
  expect((await jwt({ store: readOnly, onNote: (note) => notes.push(note) })).state).toBe("stale");
  expect(notes).toEqual(["m-4 was not recorded as stale: connection refused"]);
  expect((await recall({ store: { get: refuse } })).kept).toEqual([]);
});

test("a slow check does not undo a newer binding", async () => {
  const { repo, jwt, bindJwt } = await remembering("zep");
  const store = new Map();
  await bindJwt({ store });
  repo.commit({ "auth.ts": "other jwt" });
  const overtaken = {
    get: (key) => store.get(key),
    set: (key, text) => bindJwt({ store }).then(() => store.set(key, text)),
  };
  expect((await jwt({ store: overtaken })).state).toBe("stale");
  expect((await jwt({ store })).state).toBe("valid");
});

test("results that cannot be told apart are refused, and one without text is suspect", async () => {
  const { open, search, bindJwt } = await remembering("zep");
  await bindJwt();
  await expect(open().filter({ edges: await search() })).rejects.toThrow("Give the list");
  await expect(open().filter([{ fact: "Uses JWTs" }])).rejects.toThrow("has no id");
  expect(states((await open().filter([{ uuid: "m-4" }])).verdicts)).toBe("suspect");
  await expect(open().bind("m-0", [paths("nowhere/**")])).rejects.toThrow("matches no file");
});

test("a fact that Zep has ended is stale, in a named graph too", async () => {
  const { rows, open, recall } = await remembering("zep", { graphId: "team" });
  rows[0].invalid_at = "2020-01-01T00:00:00Z";
  rows[1].expired_at = "2020-01-01T00:00:00Z";
  rows[2].invalid_at = "2999-01-01T00:00:00Z";
  expect(states(await all(open().audit()))).toBe("stale,stale,unbound,unbound,unbound");
  rows.length = 0;
  expect(await recall()).toEqual({ kept: [], texts: [], verdicts: [] });
});

test("Letta's search across agents is read, and a listing that never advances throws", async () => {
  const { open, searchAcrossAgents } = await remembering("letta", { ignoresCursor: true });
  await open().bind("m-0", [paths("auth.ts")]);
  expect((await open().filter(await searchAcrossAgents())).verdicts[0].state).toBe("valid");
  await expect(all(open().audit())).rejects.toThrow("had not ended after 2 pages");
});

test("bindings do not disturb the claims beside them", async () => {
  const { repo, bindJwt } = await remembering("zep");
  await bindJwt();
  await repo.add(paths("**"));
  repo.commit();
  expect(await repo.state()).toBe("valid");
});

test("the example leaves out the memory whose file changed", async () => {
  expect(await runExample("memory-zep.mjs")).toEqual([
    "Prompt: Requests time out after 30 seconds | [unverified] The team prefers small pull requests",
    "Prompt: [unverified] The team prefers small pull requests",
    "Left out: Requests time out after 30 seconds (config.json changed)",
  ]);
});
