import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Stillholds } from "stillholds";
import { describe, expect, onTestFinished, test } from "vitest";
import { importClaims } from "#claims/index.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { paths, repository } from "#test/support/repository.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";
import { consoleOf, follow, lacksBrowser, rows, signIn, texts } from "./browser.ts";
import { EFFECT, faulted, lostRefund, release, set } from "./scenes.ts";

const like = (pattern) => expect.stringMatching(pattern);

describe.skipIf(lacksBrowser())("the console's pages", () => {
  const service = sharedService({ args: ["--cron-every", "1d", "--allow-private-urls"] });
  const open = consoleOf(service);
  const newKey = (scopes, more) =>
    service.stillholds.keys.create({ name: "person", scopes, ...more });

  test("sign-in refuses a wrong or blind key, lasts over a reload, and ends with its key", async () => {
    const page = await open("/", { key: null });
    await signIn(page, "not-a-key");
    await texts(page.getByRole("alert")).toEqual([like(/key/)]);
    await signIn(page, (await newKey(["gate"])).key);
    await texts(page.getByRole("alert")).toEqual([like(/lacks the scope read/)]);
    const { id, key } = await newKey(["read"], { prefixes: ["nothing-"] });
    await signIn(page, ` export STILLHOLDS_KEY=${key} `);
    await page.getByText("No lineages yet").waitFor();
    await page.reload();
    await page.getByText("No lineages yet").waitFor();
    expect(
      await page.evaluate(() => [location.href, document.cookie, localStorage.length]),
    ).toEqual([`${service.url}/console/#/`, "", 0]);
    await service.stillholds.keys.revoke(id);
    await follow(page, "Sources");
    await texts(page.getByRole("alert")).toEqual(["The key no longer works. Sign in again."]);

    await signIn(page, (await newKey(["read"])).key);
    await page.getByRole("button", { name: "Sign out" }).click();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });

  test("lineages are searched with faults first, and a fault shows its fix until it is mended", async () => {
    await release(service.stillholds.lineage("shop-a"));
    await release(service.stillholds.lineage("other"));
    const broken = await faulted(service.stillholds.lineage("shop-z"));
    const page = await open("/");
    await page.getByRole("searchbox").fill("SHOP");
    await texts(rows(page, "Lineages")).toEqual([
      like(/^shop-z faulted .*maxInvalidations/),
      like(/^shop-a healthy/),
    ]);
    await follow(page, "shop-z");
    await texts(page.locator(".command")).toEqual(["stillholds recover shop-z"]);
    await broken.recover();
    await texts(page.locator(".command")).toEqual([]);
  });

  test("the doctor names each problem that the key reaches, with its fix", async () => {
    const broken = await faulted(service.freshLineage());
    const { key } = await newKey(["read"], { prefixes: [broken.name] });
    const listed = () => service.stillholds.lineages({ search: broken.name }).next();
    await expect.poll(listed).toMatchObject({ done: false });
    const page = await open("/doctor", { key });
    await texts(rows(page, "Problems")).toEqual([
      like(`^${broken.name} lineage_faulted .* stillholds recover`),
    ]);
    await broken.recover();
    await page.getByRole("button", { name: "Check again" }).click();
    await texts(page.locator(".notice")).toEqual([like(/^No problem found Checked 1 lineage /)]);
  });

  test("loading, failure and emptiness each say so", async () => {
    const lineage = service.freshLineage();
    const held = [];
    const prepare = (page) =>
      page.route(`**/v1/lineages/${lineage.name}`, (route) => held.push(route), { times: 1 });
    const page = await open(`/lineages/${lineage.name}`, { prepare });
    await texts(page.getByRole("status")).toEqual(["Loading…"]);
    await expect.poll(() => held.length).toBe(1);
    await held[0].continue();
    await texts(page.getByRole("alert")).toEqual([like(/^This could not be loaded/)]);
    await set(lineage, "policy", "v1");
    await page.getByText("Nothing has been published here").waitFor();
    const empty = {
      "To redo": "Nothing to redo",
      Decisions: "No decisions yet",
      Attempts: "No attempt needs recovery",
      Receipts: "No receipts",
      Claims: "No claims have been synced",
    };
    for (const [view, title] of Object.entries(empty)) {
      await follow(page, view);
      await texts(page.locator(".empty h2")).toEqual([title]);
    }
  });

  test("an allow is found by its reference, and explained with the versions of that time", async () => {
    const { lineage, plan } = await release(service.freshLineage());
    await lineage.facts.suspect("code", "The mirror is down.");
    await lineage.facts.waive({ key: "code", forMs: 3_600_000, reason: "Known outage" });
    const request = { artifact: plan, ...EFFECT, reference: "ticket #7/a" };
    const traceparent = `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`;
    const traced = new Stillholds({
      url: service.url,
      key: ADMIN_KEY,
      fetch(url, init) {
        const sent = new Request(url, init);
        sent.headers.set("traceparent", traceparent);
        return fetch(sent);
      },
    });
    const allow = await traced.lineage(lineage.name).gate(request);
    await lineage.leases.report(allow.leaseId, "done");
    await set(lineage, "policy", "v13");
    await lineage.gate(request);

    const page = await open(`/lineages/${lineage.name}/decisions`);
    const both = [
      like(/denied plan@1 deploy on production artifact_stale .*v12 to v13/),
      like(/allowed plan@1 .*under a waiver/),
    ];
    await texts(rows(page, "Decisions")).toEqual(both);
    await follow(page, "Denied");
    await texts(rows(page, "Decisions")).toEqual([both[0]]);
    await follow(page, "Explain");
    await page.getByRole("searchbox", { name: /reference/ }).fill("ticket #7/a");
    await page.keyboard.press("Enter");
    await texts(rows(page, "Decisions")).toHaveLength(2);
    await page.getByTitle(`Explain ${allow.decisionId}`).click();
    await texts(rows(page, "Pinned facts")).toEqual(
      expect.arrayContaining([
        like(/^policy v12 1 \w+ review@1$/),
        like(/^code c1 1 \w+ tests@1$/),
      ]),
    );
    await texts(page.locator(".notice")).toEqual([like(/waived by admin .*Known outage/)]);
    await texts(page.locator(".cards h2")).toEqual(["Decision allowed", "Outcome done"]);
    await page.getByText(traceparent).waitFor();
  });

  test("a lost answer needs recovery, and then has a receipt that is checked in the browser", async () => {
    const { lineage, attempt, recover } = await lostRefund(service);
    const page = await open("/");
    await rows(page, "Lineages")
      .filter({ hasText: lineage.name })
      .getByRole("link", { name: /not known/ })
      .click();
    await texts(rows(page, "Attempts")).toEqual([
      like(/indeterminate refund on .*may or may not have run/),
    ]);
    await texts(page.locator(".command")).toEqual([
      `stillholds attempts recover ${attempt.id} --lineage ${lineage.name}`,
    ]);
    await recover();
    await page.getByText("No attempt needs recovery").waitFor();
    await follow(page, "Receipts");
    await texts(rows(page, "Receipts")).toEqual([
      like(/signature verified refund on .* the service/),
    ]);

    const [receipt, keys] = ["receipt", "keys"].map((name) => join(tempFolder(), name));
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Save")]);
    await download.saveAs(receipt);
    writeFileSync(keys, JSON.stringify(await service.stillholds.adapters.signingKeys()));
    expect(await cli(["receipt", "verify", receipt, "--keys", keys])).toMatchObject({ code: 0 });
    await page.getByTitle(`Explain ${attempt.decisionId}`).click();
    await texts(page.locator(".cards section").last()).toEqual([
      like(/^Outcome committed .*signature verified/),
    ]);
  });

  test("a commit that was not fenced shows its attestation, and what the target enforced", async () => {
    const { lineage, attempt, recover } = await lostRefund(service, "policy");
    await recover();
    const page = await open(`/lineages/${lineage.name}/receipts`);
    const said = like(/attestation verified .*enforced "order"\. Only the gate checked "policy"/);
    await texts(rows(page, "Receipts")).toEqual([said]);
    await page.getByTitle(`Explain ${attempt.decisionId}`).click();
    await texts(page.locator(".cards section").last()).toEqual([said]);
  });

  test("a receipt that was altered, or is another attempt's, is not shown as verified", async () => {
    const [ours, other] = [await lostRefund(service), await lostRefund(service)];
    const [{ receipt }, { receipt: foreign }] = [await ours.recover(), await other.recover()];
    const [header, , signature] = receipt.jws.split(".");
    const payload = Buffer.from(
      JSON.stringify({ ...receipt.statement, operation: "pay" }),
    ).toString("base64url");
    for (const [jws, detail] of [
      [`${header}.${payload}.${signature}`, /not valid .*altered/],
      [foreign.jws, /not valid .*another attempt/],
    ]) {
      const prepare = (page) =>
        page.route("**/receipt", (route) =>
          route.fulfill({ json: { receipt: { ...receipt, jws } } }),
        );
      const page = await open(`/lineages/${ours.lineage.name}/receipts`, { prepare });
      await texts(rows(page, "Receipts")).toEqual([like(detail)]);
    }
  });

  test("a source shows its last check and why it is suspect", async () => {
    const origin = await startOrigin({ "/terms": { body: "Thirty days" } });
    onTestFinished(origin.close);
    const terms = service.stillholds.source("terms");
    await terms.put({ kind: "url", url: `${origin.url}/terms`, predicate: "url_etag" });
    await terms.read(["content"]);
    origin.pages["/terms"] = { status: 503 };
    await terms.refresh();
    const page = await open("/sources");
    await texts(rows(page, "Sources")).toEqual([
      like(/^terms url \S+ suspect Failed .*503.*content turned suspect/),
    ]);
    await follow(page, "terms");
    await texts(page.locator(".command")).toEqual(["stillholds source refresh terms"]);
    await texts(page.getByText("Failing since")).toEqual(["Failing since"]);
    origin.pages["/terms"] = { body: "Thirty days" };
    await terms.refresh();
    await texts(rows(page, "Facts")).toEqual([like(/^content current/)]);
    await texts(page.locator(".heading .badge")).toEqual(["healthy"]);
  });

  test("synced claims are shown by their text, with why one is stale", async () => {
    const repo = repository({ auth: "jwt", api: "1" });
    const claims = [
      { id: "api", text: "The API is stateless", while: [paths("api")] },
      { id: "auth", text: "Auth uses JWTs", while: [paths("auth")] },
    ];
    await importClaims(claims, { cwd: repo.cwd });
    const { name } = service.freshLineage();
    const sync = () => repo.cli(["sync", "--lineage", name], { env: service.env });
    await sync();
    const page = await open(`/lineages/${name}/claims`);
    await texts(rows(page, "Claims")).toEqual([
      like(/^The API is stateless fresh/),
      like(/^Auth uses JWTs fresh/),
    ]);
    repo.commit({ auth: "cookie" });
    await sync();
    await follow(page, "Stale or suspect");
    await texts(rows(page, "Claims")).toEqual([like(/^Auth uses JWTs stale .*auth/)]);
  });

  test("the theme follows the system until it is switched, and the switch is remembered", async () => {
    const page = await open("/", { colorScheme: "dark" });
    const isDark = () =>
      page.evaluate(
        () => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128,
      );
    expect(await isDark()).toBe(true);
    await page.getByRole("button", { name: /light and dark/ }).click();
    await page.reload();
    expect(await isDark()).toBe(false);
  });
});
