import { createRequire } from "node:module";
import { beforeEach, describe, expect, test } from "vitest";
import { sourceFindings } from "#client/doctor/findings.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { sourceConfig } from "#core/schemas/source.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";
import { github } from "#test/support/senders.ts";
import { gitRepository } from "./repository.ts";

const AUTH = "paths:src/auth/**";
const PAY = "paths:src/pay/**";
const [ALLOWED, STALE, SUSPECT] = ["allowed", "artifact_stale", "dependency_unverified"];

let world;
let repo;
let code;
let secret;
let plans;
const send = (payload, event) => world.webhook("code", github(secret, payload, event));
const read = async (key, at) => (await code("read", { keys: [key], at })).observations[0];
const status = async () => (await code("status", {})).source;
/** What the gate says of a plan on the auth folder, and of one on the payments folder. */
const gates = async () => [await plans[0].gate(), await plans[1].gate()];
function pushOf(...paths) {
  world.now += 1000;
  repo.commit(...paths);
  return repo.push();
}
async function add(settings) {
  secret = (await code("put", { kind: "github", ref: "main", ...settings })).webhookSecret;
}
async function plan() {
  plans = [await planOn(world, "code", AUTH), await planOn(world, "code", PAY)];
}

beforeEach(() => {
  world = objectWorld();
  code = world.source("code");
  repo = gitRepository(() => world.now);
});

test("every example payload is taken, and only pushes to the ref change anything", async () => {
  const events = createRequire(import.meta.url)("@octokit/webhooks-examples");
  await add({ ref: "master" });
  const [readme, other] = [
    await planOn(world, "code", "paths:*.md"),
    await planOn(world, "code", AUTH),
  ];
  const taken = [];
  for (const { name, examples } of events) {
    for (const payload of examples) {
      const { outcome } = await send(payload, name);
      if (outcome !== "ignored") taken.push([name, payload.ref, outcome]);
    }
  }
  expect(taken.map(([name, ref]) => `${name} ${ref}`)).toEqual(
    Array(2).fill("push refs/heads/master"),
  );
  expect(taken[1][2]).toBe("duplicate");
  expect([await readme.gate(), await other.gate()]).toEqual([STALE, ALLOWED]);
});

test("the longest branch name that is taken still fits its schema in full", async () => {
  const fits = (ref) => sourceConfig.safeParse({ kind: "github", ref }).success;
  expect([512, 513].map((length) => fits("a".repeat(length)))).toEqual([true, false]);
  await add({ ref: "a".repeat(512) });
  expect(fits((await status()).config.ref)).toBe(true);
});

test("the first push is no gap, even for facts read before it", async () => {
  await add();
  await plan();
  expect(await read("head")).toMatchObject({ status: "suspect" });
  expect(await read(AUTH, repo.head())).toMatchObject({ status: "suspect", generation: 0 });
  await send(pushOf("src/auth/.env"));
  expect(await gates()).toEqual([STALE, ALLOWED]);
});

test("a stated head lets readers name their commit before any push", async () => {
  await add();
  await plan();
  await code("refresh", { head: repo.head() });
  expect(await read(AUTH, repo.head())).toMatchObject({ status: "current", generation: 1 });
  expect(await gates()).toEqual([ALLOWED, ALLOWED]);
});

test("a first push that cannot be read leaves no room for another first", async () => {
  await add();
  await plan();
  await send("not a push");
  await send(pushOf("README.md"));
  expect(await gates()).toEqual([STALE, STALE]);
});

describe("with webhooks alone", () => {
  beforeEach(async () => {
    await add({ repository: "acme/shop" });
    await send(pushOf("README.md"));
    await plan();
  });

  test("a push outdates what it touches, once", async () => {
    const delivery = github(secret, pushOf("src/auth/jwt.ts"));
    expect(await world.webhook("code", delivery)).toMatchObject({
      outcome: "applied",
      settled: true,
    });
    expect(await world.webhook("code", delivery)).toMatchObject({ outcome: "duplicate" });
    expect(await gates()).toEqual([STALE, ALLOWED]);
    expect(await read(AUTH)).toMatchObject({ generation: 2, version: repo.head() });
  });

  test("a file that moves out of a glob changes it", async () => {
    repo.git("mv", "src/pay/refund.ts", "refund.ts");
    await send(pushOf());
    expect(await gates()).toEqual([ALLOWED, STALE]);
  });

  test("a form-encoded push reads like a JSON one", async () => {
    await send(
      new URLSearchParams({ payload: JSON.stringify(pushOf("src/auth/é 1.ts")) }).toString(),
    );
    expect(await gates()).toEqual([STALE, ALLOWED]);
  });

  test("another repository is ignored, and a renamed one is not", async () => {
    const push = pushOf("src/auth/jwt.ts");
    expect(await send({ ...push, repository: { id: 8, full_name: "acme/blog" } })).toMatchObject({
      outcome: "ignored",
    });
    await send({ ...push, repository: { id: 7, full_name: "acme/store" } });
    expect(await gates()).toEqual([STALE, ALLOWED]);
  });

  test.each([
    ["README.md", ALLOWED],
    ["src/pay/refund.ts", STALE],
  ])("B to C before A to B, which touches %s", async (path, afterwards) => {
    const [first, second] = [pushOf(path), pushOf("src/auth/jwt.ts")];
    await send(second);
    expect(await gates()).toEqual([STALE, SUSPECT]);
    expect((await status()).gaps).toEqual([{ from: first.before, to: first.after }]);
    expect(await send(first)).toMatchObject({ outcome: "late" });
    expect(await read("head")).toMatchObject({ version: second.after, status: "current" });
    expect(await gates()).toEqual([STALE, afterwards]);
    expect((await status()).gaps).toEqual([]);
  });

  test("a forced push makes suspect what it may have dropped, until someone reads the head", async () => {
    repo.git("reset", "--hard", "HEAD^");
    await send(pushOf("docs/a.md"));
    await send(pushOf("docs/b.md"));
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    expect(await read(AUTH, repo.head())).toMatchObject({ status: "current", generation: 2 });
    expect(await gates()).toEqual([STALE, SUSPECT]);
    await code("refresh", { head: repo.head() });
    expect(await read(PAY)).toMatchObject({ status: "current", generation: 2 });
  });

  test("a commit list that may be cut off proves nothing about the rest", async () => {
    const push = pushOf("src/auth/jwt.ts");
    await send({ ...push, commits: Array(2048).fill(push.commits[0]) });
    expect(await gates()).toEqual([STALE, SUSPECT]);
  });

  test("a push too large to read makes its facts suspect, if it is genuine", async () => {
    const large = { ...pushOf("README.md"), padding: "x".repeat(SOURCE_LIMITS.pushBytes) };
    expect(await world.webhook("code", github("forged", large))).toMatchObject({
      code: "bad_signature",
    });
    expect(await send({ ...large, ref: "refs/heads/other" })).toMatchObject({ outcome: "ignored" });
    expect(await gates()).toEqual([ALLOWED, ALLOWED]);
    expect(await send(large)).toMatchObject({ outcome: "suspect", settled: true });
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    expect((await read("head")).version).toBe(large.after);
  });

  test("a push that cannot be read at all puts the head in doubt too", async () => {
    await send({ padding: "x".repeat(SOURCE_LIMITS.pushBytes), ...pushOf("README.md") });
    expect([(await read("head")).status, ...(await gates())]).toEqual([
      "suspect",
      SUSPECT,
      SUSPECT,
    ]);
    await send(pushOf("README.md"));
    expect([(await read("head")).status, ...(await gates())]).toEqual([
      "current",
      SUSPECT,
      SUSPECT,
    ]);
  });

  test("deleting the branch revokes everything, and making it again starts anew", async () => {
    const [absent, head] = ["0".repeat(40), repo.head()];
    await send({ ref: "refs/heads/main", before: head, after: absent, commits: [] });
    expect([(await read("head")).status, ...(await gates())]).toEqual(["revoked", STALE, STALE]);
    await send({ ref: "refs/heads/main", before: absent, after: head, commits: [] });
    expect(await read(AUTH)).toMatchObject({ status: "current", generation: 3 });
  });

  test("a glob with a route group and a class of letters sees its files", async () => {
    const login = await planOn(world, "code", "paths:app/(auth)/**/*.[jt]s");
    await send(pushOf("app/(auth)/login/page.ts"));
    expect(await login.gate()).toBe(STALE);
  });

  test("pushes that a forced one takes back end at its commit, in any order", async () => {
    const start = repo.head();
    const pushes = ["b", "c", "d", "e"].map((name) => pushOf(`src/auth/${name}.ts`));
    repo.git("reset", "--hard", start);
    world.now += 1000;
    pushes.push(repo.push());
    for (const number of [1, 3, 5, 2, 4]) await send(pushes[number - 1]);
    expect(await read("head")).toMatchObject({ version: start, status: "current" });
    expect(await (await planOn(world, "code", AUTH, { at: pushes[3].after })).gate()).toBe(STALE);
  });

  test("a deletion that comes after the branch was made again leaves it alive", async () => {
    const [absent, old] = ["0".repeat(40), repo.head()];
    const deletion = { ...pushOf("README.md"), before: old, after: absent, commits: [] };
    await send({ ...pushOf("README.md"), before: absent });
    await send(deletion);
    expect(await read("head")).toMatchObject({ version: repo.head(), status: "current" });
    expect(await gates()).not.toContain(ALLOWED);
  });

  test("no waiver covers a path that was first asked for after the ref was deleted", async () => {
    const old = repo.head();
    await send({ ...pushOf("README.md"), before: old, after: "0".repeat(40), commits: [] });
    const key = "paths:docs/**";
    expect(await (await planOn(world, "code", key)).gate()).toBe(SUSPECT);
    const waiver = { source: "code", key, forMs: 60_000, reason: "Quiet." };
    await expect(world.lineage("orders")("waive", waiver)).rejects.toThrow(/no waiver covers/);
  });

  test("no waiver covers what a forced push may have changed", async () => {
    await code("put", { kind: "github", ref: "main", repository: "acme/shop", maxAgeMs: 1000 });
    await world.pass(2000);
    const waive = () =>
      world.lineage("orders")("waive", {
        source: "code",
        key: AUTH,
        forMs: 60_000,
        reason: "Quiet.",
      });
    await waive();
    expect(await plans[0].gate()).toBe(ALLOWED);
    await send({ ...pushOf("README.md"), forced: true });
    expect(await plans[0].gate()).toBe(SUSPECT);
    await expect(waive()).rejects.toThrow(/no waiver covers/);
  });

  test.each(["code", "elsewhere"])(
    "an old push that comes again after a restore (%s) is not the head",
    async (name) => {
      const page = await code("export", {});
      const old = pushOf("src/auth/jwt.ts");
      await send(old);
      await send(pushOf("README.md"));
      world.now += 1000;
      const restored = world.source(name);
      secret = (await restored("restore", { page })).webhookSecret ?? secret;
      const head = async () => (await restored("read", { keys: ["head"] })).observations[0];
      await world.webhook(name, github(secret, old));
      expect(await head()).not.toMatchObject({ version: old.after, status: "current" });
      await world.webhook(name, github(secret, pushOf("README.md")));
      expect(await head()).toMatchObject({ version: repo.head(), status: "current" });
    },
  );

  test("a branch that was stored as runs goes on from its head", async () => {
    const branch = {
      runs: [{ from: "a".repeat(40), to: repo.head(), at: world.now }],
      doubt: null,
    };
    world
      .db("source/code")
      .all("update source set watch = json_set(watch, '$.branch', json(?))", [
        JSON.stringify(branch),
      ]);
    world.abort("source/code");
    await send(pushOf("src/auth/jwt.ts"));
    expect(await gates()).toEqual([STALE, ALLOWED]);
  });

  test("a reader on an older or unknown commit cannot make a fresh plan", async () => {
    const old = repo.head();
    await send(pushOf("src/auth/jwt.ts"));
    const unpushed = repo.commit("README.md");
    const gateAt = async (key, at) => (await planOn(world, "code", key, { at })).gate();
    expect([await gateAt(PAY, old), await gateAt(AUTH, old), await gateAt(PAY, unpushed)]).toEqual([
      ALLOWED,
      STALE,
      STALE,
    ]);
    expect(await read("paths:src/**", old)).toMatchObject({ status: "suspect", generation: 0 });
    expect(await read("head", old)).toMatchObject({ status: "suspect", generation: 0 });
  });

  test("at the limit, a glob that nothing uses gives way, and comes back at a higher generation", async () => {
    const keys = Array.from({ length: SOURCE_LIMITS.globs }, (_, index) => `paths:p${index}`);
    for (const part of [keys.slice(0, 1000), keys.slice(1000)]) await code("read", { keys: part });
    expect((await status()).facts).toBe(SOURCE_LIMITS.globs + 1);
    expect((await read(keys[0])).generation).toBeGreaterThan(1);
    expect(await gates()).toEqual([ALLOWED, ALLOWED]);
  });
});

describe("with a token", () => {
  let api;
  async function poll() {
    await code("wake", { delayMs: 0 });
    await world.pass(1000);
  }
  async function watch(options) {
    api = await repo.serveApi(options);
    await add({ repository: "acme/shop", token: "t0ken", apiUrl: api.url, everyMs: 60_000 });
    await plan();
  }

  test("Cron finds a push that never came, and asks conditionally in between", async () => {
    await watch();
    await poll();
    expect(world.schedule.get("code")).toBe(60_000);
    expect(api.requests.at(-1).headers["if-none-match"]).toBe(`"${repo.head()}"`);
    repo.git("mv", "src/auth/jwt.ts", "jwt.ts");
    const missed = pushOf();
    await poll();
    expect(await gates()).toEqual([STALE, ALLOWED]);
    await send(missed);
    expect(await read(AUTH)).toMatchObject({ generation: 2, status: "current" });
    expect(JSON.stringify([await status(), world.history])).not.toContain("t0ken");
  });

  test("facts first read while GitHub was down start once it is back", async () => {
    api = await repo.serveApi();
    const answer = api.pages["*"];
    api.pages["*"] = { status: 502 };
    await add({ repository: "acme/shop", token: "t0ken", apiUrl: api.url });
    await plan();
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    api.pages["*"] = answer;
    await poll();
    expect([(await read(AUTH)).status, ...(await gates())]).toEqual(["current", STALE, STALE]);
  });

  test("a gap is filled without waiting for Cron", async () => {
    await watch();
    pushOf("src/auth/jwt.ts");
    await send(pushOf("README.md"));
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    await world.pass(1000);
    expect(await gates()).toEqual([STALE, ALLOWED]);
  });

  test("a forced push is judged by its trees, so what it dropped counts", async () => {
    repo.commit("src/pay/refund.ts");
    repo.push();
    await watch();
    repo.git("reset", "--hard", "HEAD^");
    await send(pushOf("README.md"));
    await world.pass(1000);
    expect(await gates()).toEqual([ALLOWED, STALE]);
  });

  test("paths behind a commit that GitHub has lost start anew on doctor's fix, and not before", async () => {
    await watch();
    const lost = repo.head();
    repo.git("commit", "--amend", "-m", "Reworded");
    api.pages[`/repos/acme/shop/git/trees/${lost}`] = { status: 404 };
    api.pages[`/repos/acme/shop/compare/${lost}...${repo.head()}`] = { status: 404 };
    await poll();
    expect([...sourceFindings(await status())]).toMatchObject([
      { code: "source_suspect", fix: `stillholds source refresh code --head ${repo.head()}` },
    ]);
    await expect(code("refresh", { head: lost })).rejects.toThrow(repo.head());

    const answer = api.pages["*"];
    api.pages["*"] = { status: 502 };
    await code("refresh", { head: repo.head() });
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    api.pages["*"] = answer;
    await code("refresh", { head: repo.head() });
    expect(await gates()).toEqual([STALE, STALE]);
    expect([...sourceFindings(await status())]).toEqual([]);
    await plan();
    expect(await gates()).toEqual([ALLOWED, ALLOWED]);
  });

  test("a stated head outdates nothing while GitHub may not be asked", async () => {
    pushOf("README.md");
    await watch();
    const answer = api.pages["*"];
    const spent = { "x-ratelimit-remaining": "0" };
    api.pages["*"] = (request) => ({ ...answer(request), headers: spent });
    await poll();
    api.pages["*"] = answer;
    repo.git("commit", "--amend", "-m", "Reworded");
    await send(repo.push());
    expect([...sourceFindings(await status())].at(-1).fix).not.toContain("--head");
    await code("refresh", { head: repo.head() });
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    await world.pass(60_000);
    await poll();
    expect(await gates()).toEqual([ALLOWED, ALLOWED]);
  });

  test("a 404 for every tree is a failed check, and no lost commit", async () => {
    await watch();
    pushOf("README.md");
    const answer = api.pages["*"];
    api.pages["*"] = (request) =>
      request.path.includes("/ref/") ? answer(request) : { status: 404 };
    await poll();
    expect((await status()).lastCheck.reason).toContain("404: check the token");
  });

  test.each([
    [401, {}, /401: the token is wrong or has expired\. The fix/],
    [403, {}, /403: the token may lack read access/],
    [403, { "x-ratelimit-remaining": "0" }, /rate limit is reached\. It is not asked until 20/],
    [429, { "retry-after": "90" }, /rate limit is reached\. It is not asked until 20/],
  ])("doctor says what GitHub's %i with %j means", async (answered, headers, meaning) => {
    await watch();
    api.pages["*"] = { status: answered, headers };
    await poll();
    expect([...sourceFindings(await status())][0].detail).toMatch(meaning);
  });

  test.each([Infinity, 5])(
    "a change past the 300 files of a comparison is found (trees of %s)",
    async (treeEntries) => {
      await watch({ treeEntries });
      pushOf(...Array.from({ length: 300 }, (_, index) => `docs/${index}.md`), "src/pay/refund.ts");
      await poll();
      expect(await gates()).toEqual([ALLOWED, STALE]);
    },
  );

  test("a reader's commit is looked up", async () => {
    const old = repo.head();
    repo.commit("src/auth/jwt.ts");
    await watch();
    world.now += 1000;
    const { observations } = await code("read", { keys: [AUTH, PAY], at: old });
    expect(observations.map(({ generation }) => generation)).toEqual([0, 1]);
  });

  test.each([
    [
      403,
      () => ({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${world.now / 1000 + 600}` }),
      600_000,
    ],
    [429, () => ({ "retry-after": "90" }), 90_000],
    [403, () => ({}), 60_000],
  ])("a rate limit (%i) is waited out", async (limited, headers, waitMs) => {
    await watch();
    const answer = api.pages["*"];
    api.pages["*"] = { status: limited, headers: headers() };
    await poll();
    const calls = api.requests.length;
    api.pages["*"] = answer;
    await world.pass(waitMs - 2000);
    await poll();
    expect(api.requests).toHaveLength(calls);
    await poll();
    expect((await status()).lastCheck.ok).toBe(true);
  });

  test("with GitHub down, facts last until their maximum age", async () => {
    await watch();
    api.pages["*"] = { status: 500 };
    await poll();
    expect(await gates()).toEqual([ALLOWED, ALLOWED]);
    await world.pass((await status()).config.maxAgeMs);
    expect(await gates()).toEqual([SUSPECT, SUSPECT]);
    expect((await read(AUTH)).cause).toMatch(/maximum age\. .* GitHub answered 500\.$/);
  });

  test("an API that trails the webhooks does not move the head back", async () => {
    await watch();
    const old = repo.head();
    for (const path of ["a.md", "b.md"]) await send(pushOf(path));
    api.pages["/repos/acme/shop/git/ref/heads/main"] = {
      body: JSON.stringify({ object: { sha: old } }),
    };
    await poll();
    expect((await read("head")).version).toBe(repo.head());
  });

  test("a head that was stated before the token was removed does not move the branch back", async () => {
    await watch();
    const [stop, answer] = [barrier(), api.pages["*"]];
    api.pages["*"] = (request) => stop.wait(answer(request));
    const refreshing = code("refresh", { head: repo.head() });
    await stop.reached;
    api.pages["*"] = answer;
    await send(pushOf("src/auth/jwt.ts"));
    await code("refresh", {});
    await add({ repository: "acme/shop", token: null, apiUrl: api.url });
    stop.open();
    await refreshing;
    expect((await status()).head).toBe(repo.head());
  });

  test("a poll that a push overtakes is dropped", async () => {
    await watch();
    const [stop, answer] = [barrier(), api.pages["*"]];
    api.pages["*"] = async (request) => {
      const early = answer(request);
      await stop.wait();
      return early;
    };
    const polling = code("refresh", {});
    await stop.reached;
    await send(pushOf("src/auth/jwt.ts"));
    stop.open();
    await polling;
    expect(await read("head")).toMatchObject({ version: repo.head(), generation: 2 });
  });
});
