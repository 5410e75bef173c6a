import { describe, expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/index.ts";
import { askRefund, keyOf, setOrder } from "#test/support/requests.ts";
import { sharedService } from "#test/support/service.ts";
import { consoleOf, follow, items, lacksBrowser, rows, texts } from "./browser.ts";

const like = (pattern) => expect.stringMatching(pattern);
const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };
const pathOf = ({ lineage, id }) => `/approvals/${lineage}/${id}`;
const standing = (page) => texts(page.getByRole("status").and(page.locator(".standing")));
const button = (page, name) => page.getByRole("button", { name });
const fits = (page) => page.evaluate(() => document.documentElement.scrollWidth <= 390);

describe.skipIf(lacksBrowser())("approvals in the console", () => {
  const service = sharedService({ args: ["--cron-every", "1d"] });
  const open = consoleOf(service);
  const approver = (name = "manager", more = {}) => keyOf(service, name, ["read", "approve"], more);
  const approvalsOf = (key, { name }) =>
    new Stillholds({ url: service.url, key }).lineage(name).approvals;
  const rule = async (name, input) => {
    await service.stillholds.rules.put(name, input);
    onTestFinished(() => service.stillholds.rules.remove(name));
  };

  test("a key with only approve finds the inbox, oldest first, and approves by keyboard", async () => {
    const { asked, lineage, refund } = await askRefund(service, { name: "inbox-b" });
    await askRefund(service, { name: "inbox-a" });
    const key = await keyOf(service, "lee", ["approve"], { prefixes: ["inbox-"] });
    const page = await open("/", { key });
    await texts(rows(page, "Requests")).toEqual([like(/inbox-b .* 0 of 1/), like(/inbox-a/)]);
    const sections = texts(page.getByRole("navigation", { name: "Sections" }).getByRole("link"));
    await sections.toEqual(["Approvals 2 waiting"]);
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await texts(items(page, "Facts")).toEqual([like(/order .* may not read the value/)]);
    for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
    await page.keyboard.type("Carrier / confirmed");
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await standing(page).toEqual([like(/^This request is approved/)]);
    await texts(page.locator(":focus")).toEqual(["Approve"]);
    await sections.toEqual(["Approvals 1 waiting"]);
    expect((await lineage.approvals.get(asked)).approvedBy).toMatchObject([
      { name: "lee", note: "Carrier / confirmed" },
    ]);
    expect((await lineage.gate(refund)).allowed).toBe(true);
    await standing(page).toEqual([like(/^This request is used/)]);
    await texts(page.locator(":focus")).toEqual([like(/^This request is used/)]);
  });

  test("on a phone all of the effect shows, and only a harmful change voids it, with the diff", async () => {
    const effect = { cents: 4000, to: "acct\u202e123\u200b\u{e0041}", memo: "<b>".repeat(150) };
    const summary = "The parcel never came.\nThe customer wrote twice.";
    const { asked, lineage } = await askRefund(service, { effect, summary });
    const page = await open(pathOf(asked), { key: await approver(), ...PHONE });
    const shown = page.getByRole("region", { name: "Effect" });
    expect(JSON.parse(await shown.locator("pre").innerText())).toEqual(effect);
    await texts(shown.locator("mark")).toEqual(["\\u202e", "\\u200b\\udb40\\udc41"]);
    await texts(page.getByRole("region", { name: "The asker's words" })).toEqual([
      like(/^What agent says The parcel never came/),
    ]);
    await texts(items(page, "Facts")).toEqual([like(/while value.balance >= 40 .*"balance": 900/)]);
    expect(await fits(page)).toBe(true);

    await setOrder(lineage, { note: "Ring twice" });
    await lineage.facts.suspect("order", "The shop is down");
    await standing(page).toEqual([like(/is pending.* waiting for order .*The shop is down/)]);
    await page.getByLabel("Note").fill("Looks right");
    await setOrder(lineage, { balance: 12 });
    await standing(page).toEqual([like(/is void.*no longer holds/)]);
    await texts(items(page, "Differences")).toEqual(["/balance was 900 → became 12"]);
    await texts(page.locator(":focus")).toEqual([like(/^This request is void/)]);
    expect([await button(page, "Approve").count(), await page.evaluate(() => scrollY)]).toEqual([
      0, 0,
    ]);
    expect(await fits(page)).toBe(true);
  });

  test("a rejection shows on the next request, which counts its approvers and is withdrawn", async () => {
    await rule("two", { match: { target: "bank" }, require: { approvals: 2 } });
    const { asked, askAgain, lineage } = await askRefund(service, { target: "bank" });
    const page = await open(pathOf(asked), { key: await approver() });
    await page.getByLabel("Note").fill("No proof of loss.");
    await button(page, "Reject").click();
    await standing(page).toEqual([like(/is rejected.* by manager .* No proof of loss/)]);
    const again = await askAgain();
    await approvalsOf(await approver("lee"), lineage).approve(again, "Proof came.");
    await page.goto(`${service.url}/console/#${pathOf(again)}`);
    await standing(page).toEqual([like(/waits for 1 more approval.* 1 earlier rejection/)]);
    await texts(items(page, "Earlier requests")).toEqual([like(/by manager .* No proof of loss/)]);
    await texts(page.getByRole("region", { name: "Decision" })).toEqual([
      like(/1 of 2 approvals .* Approved by lee .* Proof came/),
    ]);
    await button(page, "Withdraw").click();
    await standing(page).toEqual([like(/is withdrawn/)]);
  });

  test("a second request for an effect that is already approved warns of a second run", async () => {
    const { asked, askAgain, lineage } = await askRefund(service);
    await approvalsOf(await approver(), lineage).approve(asked);
    const page = await open(pathOf(await askAgain()));
    await standing(page).toEqual([like(/is pending.* already approved.* could run again/)]);
    await texts(items(page, "Earlier requests")).toEqual([like(/approved$/)]);
  });

  test("self-approval, no permission, not found and no connection each say so", async () => {
    const { asked, agentKey } = await askRefund(service, { scopes: ["approve"] });
    const own = await open(pathOf(asked), { key: agentKey });
    await own.getByText("This key published the plan").waitFor();
    expect(await button(own, "Approve").isDisabled()).toBe(true);
    await own.goto(`${service.url}/console/#${pathOf({ ...asked, id: "apr_none" })}`);
    await texts(own.getByRole("alert")).toEqual([like(/^There is no such request/)]);
    await (await open(pathOf(asked))).getByText("This key can only look").waitFor();
    const outsider = await open(pathOf(asked), { key: await approver("x", { prefixes: ["x"] }) });
    await texts(outsider.getByRole("alert")).toEqual([like(/^This key may not see the request/)]);

    const page = await open(pathOf(asked), { key: await approver() });
    await page.getByLabel("Note").fill("Kept");
    await page.route("**/approve", (route) => route.abort());
    await button(page, "Approve").click();
    await texts(page.getByRole("alert")).toEqual([like(/^Your decision may not have arrived/)]);
    await page.unrouteAll();
    await page.route("**/v1/**", (route) => route.abort());
    await page.getByText("The service is not answering").waitFor();
    expect(await button(page, "Approve").isDisabled()).toBe(true);
    await page.unrouteAll();
    await button(page, "Approve").click();
    await page.getByRole("blockquote").getByText("Kept").waitFor();
  });

  test("the graph, the plan and Explain show narrow pins, diffs, approvers and rules", async () => {
    const match = { target: "shop" };
    await rule("signed", { match, require: { approvals: 1 } });
    await rule("policy", { match, require: { facts: [{ key: "policy" }] }, mode: "shadow" });
    const { asked, lineage, refund } = await askRefund(service, { target: "shop" });
    await lineage.gate({ ...refund, shadow: true });
    await approvalsOf(await approver(), lineage).approve(asked);
    await setOrder(lineage, { balance: 500 });
    await lineage.gate(refund);

    const page = await open(`/lineages/${lineage.name}?artifact=refund`);
    await texts(items(page, "Rests on")).toEqual([
      like(/fresh narrow while value.balance >= 40 Last judged on 500/),
    ]);
    expect(await page.locator(".arrows text").allTextContents()).toEqual(["narrow"]);
    await setOrder(lineage, { balance: 12 });
    await texts(items(page, "Differences")).toEqual(["/balance was 900 → became 12"]);
    await follow(page, "To redo");
    await texts(rows(page, "To redo")).toEqual([like(/no longer holds \/balance was 900/)]);

    await page.route("**/decisions*", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({ json: { ...json, mayLackNewest: true } });
    });
    await follow(page, "Decisions");
    await texts(rows(page, "Decisions")).toEqual([
      like(/allowed .* approved by manager rule policy would deny rule signed/),
      like(/denied in shadow .* approval_required/),
    ]);
    await page.getByText("The newest decisions may be missing").waitFor();
    await page.unrouteAll({ behavior: "wait" });
    await rows(page, "Decisions").getByRole("link").first().click();
    await texts(page.getByRole("region", { name: "Approval and rules" })).toEqual([
      like(/Approved by manager .* policy version \d+ shadow would deny signed version \d+ met/),
    ]);
    await texts(rows(page, "Pinned facts")).toEqual([like(/narrow .* 900.* 500.* generation 2/)]);
    await follow(page, "See the request");
    await standing(page).toEqual([like(/is used/)]);
  });
});
