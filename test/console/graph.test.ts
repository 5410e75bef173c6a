import { describe, expect, test } from "vitest";
import { sharedService } from "#test/support/service.ts";
import {
  box,
  consoleOf,
  details,
  follow,
  items,
  lacksBrowser,
  PHONE,
  rows,
  texts,
} from "./browser.ts";
import { draft, fact, parent, release, set, staleClaim } from "./scenes.ts";

describe.skipIf(lacksBrowser())("the console's graph", () => {
  const service = sharedService({ args: ["--cron-every", "1d"] });
  const open = consoleOf(service);

  test("follows a change live, and a stale plan shows its path, what to redo and what to keep", async () => {
    const { lineage } = await release(service.freshLineage());
    const page = await open(`/lineages/${lineage.name}`);
    const colour = (name) =>
      box(page, name).evaluate((link) => getComputedStyle(link).borderLeftColor);
    await texts(box(page, /^plan/)).toEqual(["plan @1 fresh plan"]);
    const [policy, review, plan] = await Promise.all(
      [/^policy/, /^review/, /^plan/].map((name) => box(page, name).boundingBox()),
    );
    expect(policy.x + policy.width).toBeLessThan(review.x);
    expect(review.x + review.width).toBeLessThan(plan.x);

    await set(lineage, "policy", "v13");
    await texts(box(page, /stale/)).toEqual(["plan @1 stale plan", "review @1 stale report"]);
    expect(await colour(/^plan/)).not.toBe(await colour(/^tests/));
    await box(page, /^plan/).click();
    await texts(items(page, "Path from what moved")).toEqual(["policy", "review@1", "plan@1"]);
    await texts(page.locator(".box.lit")).toEqual([
      "plan @1 stale plan",
      "review @1 stale report",
      "policy moved v12 → v13",
    ]);
    await texts(items(page, "Redo, in this order")).toEqual([
      "review@1 recompute",
      "plan@1 replan",
    ]);
    await texts(items(page, "Keep")).toEqual(["tests@1"]);

    await lineage.artifacts.publish(draft("review", [fact("policy", 2)]));
    await texts(items(page, "Redo, in this order")).toEqual(["plan@1 carry forward"]);
    await texts(items(page, "Keep")).toEqual(["review@2", "tests@1"]);
    await follow(page, "To redo");
    await texts(rows(page, "To redo")).toEqual([
      '1 plan@1 carry forward "policy" changed from v12 to v13',
    ]);
  });

  test("the panel has the service's plan: stale dependants and optional parents, and nothing retired", async () => {
    const { lineage } = await release(service.freshLineage());
    const optional = (id) => ({ ...parent(id), required: false });
    await lineage.batch({
      artifacts: [
        draft("hint", []),
        draft("old", []),
        draft("rumour", [fact("policy")]),
        draft("rollout", [parent("plan"), parent("old"), optional("hint"), optional("rumour")]),
        draft("unrelated", [fact("policy")]),
      ],
    });
    await lineage.artifacts.retire({ id: "old", revision: 1 });
    await set(lineage, "policy", "v13");
    const page = await open(`/lineages/${lineage.name}?artifact=plan`);
    await texts(items(page, "Redo, in this order")).toEqual([
      "review@1 recompute",
      "plan@1 replan",
      "rumour@1 replan",
      "rollout@1 replan",
    ]);
    await texts(items(page, "Keep")).toEqual(["tests@1", "hint@1"]);
    const rollout = await open(`/lineages/${lineage.name}?artifact=rollout`);
    await texts(items(rollout, "Rests on")).toContain("old@1 retired");
  });

  test("a claim reads as its sentence in every view, with the files that changed", async () => {
    const { lineage, denial } = await staleClaim(service);
    const why =
      'the claim "Auth uses JWTs" no longer holds: 2 files changed in auth/** (auth/jwt.ts, auth/keys.ts)';
    const at = `/lineages/${lineage.name}`;
    const page = await open(at);
    const main = () => texts(page.locator("main"));
    for (const [path, said] of [
      [at, why],
      [`${at}?artifact=plan`, why],
      [`${at}?fact=claim/api`, 'it depends on "Auth uses JWTs"'],
      [`${at}?search=jwts`, "Auth uses JWTs@1 stale"],
      [`${at}/redo`, why],
      [`${at}/facts`, "auth/jwt.ts"],
      [`${at}/decisions`, why],
      [`${at}/claims`, "auth/jwt.ts"],
      [`${at}/history`, "Auth uses JWTs"],
      [`/explain?find=${denial.decisionId}`, why],
    ]) {
      await page.goto(`${service.url}/console/#${path}`);
      await page.reload();
      await main().toEqual([expect.stringContaining(said)]);
      await main().toEqual([expect.not.stringMatching(/claim\/\w|was revoked/)]);
    }
  });

  test("a suspect plan names the fact and its cause, and is not offered for redoing", async () => {
    const { lineage } = await release(service.freshLineage());
    await lineage.facts.suspect("code", "The mirror is down.");
    const page = await open(`/lineages/${lineage.name}?artifact=plan`);
    await texts(items(page, "Could not be verified")).toEqual([
      expect.stringContaining("code The mirror is down."),
    ]);
    expect(await items(page, "Redo, in this order").count()).toBe(0);
    await box(page, /^code/).click();
    await texts(items(page, "Pinned by")).toEqual(["tests@1 c1 suspect"]);
  });

  test("of 10,000 revisions it loads and draws only a neighbourhood", async () => {
    const lineage = service.freshLineage();
    await set(lineage, "policy", "v1");
    const step = (n) =>
      draft(`step-${n}`, [n === 0 ? fact("policy") : parent(`step-${Math.floor((n - 1) / 10)}`)]);
    for (let first = 0; first < 10_000; first += 1000)
      await lineage.batch({ artifacts: Array.from({ length: 1000 }, (_, n) => step(first + n)) });
    await set(lineage, "policy", "v2");
    const asked = [];
    const prepare = (page) => page.on("request", (request) => asked.push(new URL(request.url())));
    const page = await open(`/lineages/${lineage.name}`, { prepare });
    await page.getByText("60 revisions of a larger lineage, stale or suspect").waitFor();
    await texts(page.locator(".tally li")).toEqual(["0 fresh", "0 suspect", "10,000 stale"]);
    await box(page, /^step-0\b/).waitFor();
    expect(await items(page, "Graph").count()).toBeLessThanOrEqual(100);

    await page.getByRole("searchbox").fill("step-57");
    await page.keyboard.press("Enter");
    await texts(items(page, "Path from what moved")).toEqual([
      "policy",
      "step-0@1",
      "step-5@1",
      "step-57@1",
    ]);
    expect(await items(page, "Graph").count()).toBe(14);
    expect(asked.filter(({ searchParams }) => searchParams.has("after"))).toEqual([]);
  });

  test("a long path shows its ends, and of many inputs the one that moved is drawn", async () => {
    const lineage = service.freshLineage();
    const keys = Array.from({ length: 200 }, (_, n) => `file-${n}`);
    const chain = Array.from({ length: 70 }, (_, n) =>
      draft(`link-${n}`, n === 0 ? keys.map((key) => fact(key)) : [parent(`link-${n - 1}`)]),
    );
    await lineage.batch({
      observations: keys.map((key) => ({ key, version: "v1", value: 1 })),
      artifacts: chain,
    });
    await set(lineage, "file-150", "v2");
    const page = await open(`/lineages/${lineage.name}?artifact=link-69`);
    const path = items(page, "Path from what moved");
    await texts(path).toEqual(
      expect.arrayContaining([
        "file-150",
        expect.stringMatching(/^further steps/),
        "42 more steps",
        "link-69@1",
      ]),
    );
    await texts(items(page, "Redo, in this order").first()).toEqual(["link-0@1 replan"]);
    await page.getByRole("link", { name: "See the steps that follow these 25" }).waitFor();
    await path.getByRole("link").nth(1).click();
    await texts(box(page, /^file-150/)).toEqual(["file-150 moved v1 → v2"]);
    await texts(box(page, /^link-0\b/)).toEqual(["link-0 @1 stale plan +188 inputs"]);
  });

  test("is worked by keyboard alone", async () => {
    const { lineage } = await release(service.freshLineage());
    await set(lineage, "policy", "v13");
    const page = await open(`/lineages/${lineage.name}`);
    await box(page, /^plan/).waitFor();
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("/", "Tab");
    await texts(page.locator(":focus")).toEqual(["plan @1 stale plan"]);
    await press("ArrowLeft", "ArrowLeft");
    await texts(page.locator(".fact:focus")).toHaveLength(1);
    await press("ArrowRight", "ArrowRight", "Enter");
    await texts(details(page).getByRole("heading", { level: 2 })).toEqual(["plan@1"]);
    await press("Escape");
    await texts(details(page).getByRole("heading", { level: 2 })).toEqual(["Latest revisions"]);
  });

  test("on a phone no view is wider than the screen, and a tap brings up the details", async () => {
    const { lineage, plan } = await release(service.stillholds.lineage("n".repeat(128)));
    await set(lineage, "policy", "v".repeat(256));
    await lineage.gate({ artifact: plan, effect: 1, target: "t".repeat(500), operation: "deploy" });
    const page = await open(`/lineages/${lineage.name}`, PHONE);
    const width = () => page.evaluate(() => document.documentElement.scrollWidth);
    await box(page, /^plan/).tap();
    const heading = details(page).getByRole("heading", { name: "plan@1" });
    await expect
      .poll(async () => (await heading.boundingBox()).y)
      .toBeLessThan(PHONE.viewport.height - 100);
    expect(await width()).toBe(PHONE.viewport.width);
    for (const view of ["To redo", "Facts", "Decisions", "History", "Overview"]) {
      await follow(page, view);
      await rows(page, view === "Overview" ? "Lineages" : view)
        .first()
        .waitFor();
      expect([view, await width()]).toEqual([view, PHONE.viewport.width]);
    }
  });

  test("users' text stays text, in boxes, links and tables", async () => {
    const text = `<img src=x onerror="document.title='run'"> a/b?c=#%41 & '__proto__'`;
    const lineage = service.freshLineage();
    await set(lineage, text, text);
    const artifact = await lineage.artifacts.publish(draft(text, [fact(text)], { kind: text }));
    await lineage.facts.revoke(text, text);
    await lineage.gate({ artifact, effect: 1, target: text, operation: text, reference: text });
    const page = await open(`/lineages/${lineage.name}`);
    await box(page, /stale/).click();
    await texts(items(page, "Path from what moved")).toEqual([text, `${text}@1`]);
    await page.getByText("Payload").click();
    await texts(page.locator("pre")).toEqual([JSON.stringify(text)]);
    await box(page, /revoked/).click();
    await texts(details(page).locator(".notice")).toEqual([text]);
    for (const view of ["To redo", "Facts", "History", "Decisions"]) {
      await follow(page, view);
      await texts(rows(page, view)).toContainEqual(expect.stringContaining(text));
      expect(await page.locator("main img").count()).toBe(0);
    }
  });

  test("what cannot be loaded again is marked out of date, until the service is back", async () => {
    const { lineage } = await release(service.freshLineage());
    const page = await open(`/lineages/${lineage.name}`);
    await box(page, /^plan/).waitFor();
    await page.context().setOffline(true);
    await texts(page.getByRole("alert")).toEqual([
      expect.stringMatching(/^Out of date.*Could not reach/),
    ]);
    await texts(page.locator(".live")).toEqual(["Not live"]);
    await set(lineage, "policy", "v13");
    await page.context().setOffline(false);
    await texts(box(page, /^plan/)).toEqual(["plan @1 stale plan"]);
    await texts(page.getByRole("alert")).toEqual([]);
  });

  test("a hidden tab asks for nothing, and catches up when it is shown", async () => {
    const { lineage } = await release(service.freshLineage());
    const page = await open(`/lineages/${lineage.name}`, {
      prepare: (page) => page.clock.install(),
    });
    await box(page, /^plan/).waitFor();
    const hide = (hidden) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
        const send = fetch;
        window.calls = 0;
        window.fetch = (...request) => ++window.calls && send(...request);
      }, hidden);
    await hide(true);
    await set(lineage, "policy", "v13");
    await page.clock.runFor(120_000);
    expect(await page.evaluate(() => window.calls)).toBe(0);
    await hide(false);
    await texts(box(page, /^plan/)).toEqual(["plan @1 stale plan"]);
  });
});
