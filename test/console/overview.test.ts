import { describe, expect, test } from "vitest";
import { sharedService } from "#test/support/service.ts";
import { consoleOf, follow, items, lacksBrowser, PHONE, rows, texts } from "./browser.ts";
import { EFFECT, release, set } from "./scenes.ts";

const like = (pattern) => expect.stringMatching(pattern);

describe.skipIf(lacksBrowser())("the console's first screen", () => {
  const service = sharedService({ args: ["--cron-every", "1d"] });
  const open = consoleOf(service);

  /** Eight lineages under a prefix, and a key that reads only those. */
  async function team(prefix) {
    const { stillholds } = service;
    const all = [];
    for (const name of "abcdefgh") all.push(await release(stillholds.lineage(prefix + name)));
    const { key } = await stillholds.keys.create({
      name: "on-call",
      scopes: ["read"],
      prefixes: [prefix],
    });
    return { all, key };
  }

  test("five denials in one of eight lineages show by themselves, as one line that leads to the cause", async () => {
    const { all, key } = await team("shop-");
    const page = await open("/", { key });
    await texts(rows(page, "Lineages")).toEqual(Array(8).fill(like(/ healthy /)));
    const { lineage, plan } = all[5];
    await lineage.gate({ artifact: plan, ...EFFECT });
    await set(lineage, "policy", "<b>v13</b>");
    for (let time = 0; time < 5; time++) await lineage.gate({ artifact: plan, ...EFFECT });

    await texts(rows(page, "Being denied")).toEqual([
      like(/^"policy" changed Last: .* from v12 to <b>v13<\/b>.* 5 shop-f .*Explain$/),
    ]);
    await texts(items(page, "Decisions in the last hour")).toEqual([
      "5 denied, in 1 lineage",
      "0 denied in shadow",
      "1 allowed",
    ]);
    expect(await page.locator(".chart rect.bad").count()).toBeGreaterThan(0);
    await texts(rows(page, "Lineages").first()).toEqual([like(/^shop-f denying 5 denials/)]);
    await rows(page, "Being denied").getByRole("link", { name: "Explain" }).click();
    await page.getByText("artifact_stale").first().waitFor();

    await follow(page, "Doctor");
    await texts(page.locator(".notice")).toEqual([
      like(/^No problem found/),
      like(/^5 denials in the last hour/),
    ]);
  });

  test("approvals that wait and shadow denials show, on a phone too", async () => {
    const { all, key } = await team("bank-");
    await all[0].lineage.approvals.ask({ artifact: all[0].plan, ...EFFECT });
    await set(all[1].lineage, "policy", "v13");
    await all[1].lineage.gate({ artifact: all[1].plan, ...EFFECT, shadow: true });
    const page = await open("/?window=day", { key, ...PHONE });
    await texts(items(page, "Waiting longest")).toEqual([like(/^deploy on production in bank-a/)]);
    await texts(rows(page, "Shadow mode would have denied")).toEqual([like(/"policy" changed/)]);
    expect(await rows(page, "Being denied").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
      375,
    );
  });

  test("Back returns to the search", async () => {
    const { key } = await team("desk-");
    const page = await open("/", { key });
    await page.getByRole("searchbox").fill("k-c");
    await texts(rows(page, "Lineages")).toEqual([like(/^desk-c/)]);
    await follow(page, "desk-c");
    await page.getByRole("heading", { name: "desk-c" }).waitFor();
    await page.goBack();
    await texts(rows(page, "Lineages")).toEqual([like(/^desk-c/)]);
    expect(await page.getByRole("searchbox").inputValue()).toBe("k-c");
  });
});
