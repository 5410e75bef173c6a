import { describe, expect, test } from "vitest";
import { sharedService } from "#test/support/service.ts";
import {
  box,
  consoleOf,
  details,
  follow,
  items,
  lacksBrowser,
  rows,
  signIn,
  texts,
} from "./browser.ts";
import { buried, CITIES, draft, EFFECT, fact, release, restockIn, set } from "./scenes.ts";

const like = (pattern) => expect.stringMatching(pattern);
const heading = (page) => texts(details(page).getByRole("heading", { level: 2 }));

describe.skipIf(lacksBrowser())("finding things in the console", () => {
  const service = sharedService({ args: ["--cron-every", "1d"] });
  const open = consoleOf(service);

  test("a large lineage starts at its trouble, counts all of itself, and keeps long names apart", async () => {
    const { lineage } = await buried(service);
    const page = await open(`/lineages/${lineage.name}`);
    await texts(page.locator(".tally li")).toEqual(["70 fresh", "1 suspect", "6 stale"]);
    await texts(box(page, /stale/)).toHaveLength(CITIES.length);
    const shown = await box(page, /stale/).locator(".shortened").allTextContents();
    expect(CITIES.filter((city) => shown.some((name) => name.includes(city)))).toEqual(CITIES);
  });

  test("an artifact is found by any part of its id or as ID@REV, and Back returns to the search", async () => {
    const { lineage } = await buried(service);
    await lineage.artifacts.publish(draft(restockIn("bern"), [fact("policy", 2)]));
    await lineage.artifacts.publish(draft("mail@2", []));
    const page = await open(`/lineages/${lineage.name}`);
    const search = page.getByRole("searchbox");
    await search.fill("EUROPE/ber");
    const found = [`${restockIn("berlin")}@1 stale`, `${restockIn("bern")}@2 fresh`];
    await texts(items(page, "Matches")).toEqual(found);
    await items(page, "Matches").getByRole("link").first().click();
    await heading(page).toEqual([`${restockIn("berlin")}@1`]);
    await texts(items(page, "Matches")).toEqual([]);
    await page.goBack();
    await texts(items(page, "Matches")).toEqual(found);
    expect(await search.inputValue()).toBe("EUROPE/ber");

    for (const [typed, opened] of [
      [`${restockIn("bern")}@1`, `${restockIn("bern")}@1`],
      ["note-1", "note-1@1"],
      ["bern @2", `${restockIn("bern")}@2`],
      ["mail@2", "mail@2@1"],
      ["oslo", `${restockIn("oslo")}@1`],
    ]) {
      await search.fill(typed);
      await search.press("Enter");
      await heading(page).toEqual([opened]);
    }
    await lineage.artifacts.publish(draft("draft@1", []));
    await search.fill("draft@1");
    await texts(items(page, "Matches")).toEqual(["draft@1@1 fresh"]);
    await search.fill("oslo@7");
    await page.getByText("No artifact matches.").waitFor();
  });

  test("Back returns to a search of the lineages", async () => {
    const { lineage } = await release(service.stillholds.lineage("sought"));
    await release(service.freshLineage());
    const page = await open("/");
    await page.getByRole("searchbox").fill("ough");
    await texts(rows(page, "Lineages")).toEqual([like(/^sought/)]);
    await rows(page, "Lineages").getByRole("link", { name: lineage.name }).click();
    await box(page, /^plan/).waitFor();
    await page.goBack();
    await texts(rows(page, "Lineages")).toEqual([like(/^sought/)]);
    expect(await page.getByRole("searchbox").inputValue()).toBe("ough");
  });

  test("a source's fact out of view has its panel, and an invented one has none", async () => {
    const { lineage, source } = await buried(service);
    const page = await open(`/lineages/${lineage.name}?fact=rate&source=${source.name}`);
    await texts(items(page, "Pinned by")).toEqual(["quote@1 r1 fresh"]);
    await texts(box(page, /rate/)).toEqual([like(/rate current r1$/)]);
    for (const query of [`fact=made-up&source=${source.name}`, "fact=rate&source=x", "fact=rate"]) {
      const other = await open(`/lineages/${lineage.name}?${query}`);
      await heading(other).toEqual(["No such fact"]);
    }
  });

  test("a waiver is shown with its fact, and with a revision that rests on it", async () => {
    const { lineage, source } = await buried(service);
    await source.suspect("rate", "The bank is down.");
    for (const waived of [{ key: "stock" }, { source: source.name, key: "rate" }]) {
      await lineage.artifacts.get("quote");
      await lineage.facts.waive({ ...waived, forMs: 3_600_000, reason: "Known outage" });
      const query = `fact=${waived.key}&source=${waived.source ?? ""}`;
      const page = await open(`/lineages/${lineage.name}?${query}`);
      const waiver = [like(/is down\..*waived by admin until .*Known outage/)];
      await texts(details(page).locator(".notice")).toEqual(waiver);
      await items(page, "Pinned by").getByRole("link").click();
      await texts(items(page, "Could not be verified")).toEqual(waiver);
    }
  });

  test("the focus stays in the graph after Enter and Escape", async () => {
    const { lineage } = await buried(service);
    const page = await open(`/lineages/${lineage.name}`);
    const focused = () => texts(page.locator(".box:focus, .panel:focus h2"));
    await box(page, /^count/).press("Enter");
    await heading(page).toEqual(["count@1"]);
    await focused().toEqual([like(/^count/)]);
    await items(page, "Rests on").getByRole("link").press("Enter");
    await focused().toEqual(["stock"]);
    await page.keyboard.press("Escape");
    await heading(page).toEqual(["Latest revisions"]);
    await focused().toEqual([like(/^stock suspect/)]);
    await page.getByRole("searchbox").fill("note-3@1");
    await page.keyboard.press("Enter");
    await focused().toEqual(["note-3@1"]);
    await page.keyboard.press("Escape");
    await texts(page.locator(".box:focus")).toHaveLength(1);
  });

  test("a reference that looks like a decision's id is found, and a denial links to the plan", async () => {
    const { lineage, plan } = await release(service.freshLineage());
    await lineage.artifacts.publish(draft("aside", [fact("policy")]));
    await set(lineage, "policy", "v13");
    const reference = `dec_${"7".repeat(26)}`;
    await lineage.gate({ artifact: plan, ...EFFECT, reference });
    await service.stillholds.operations.decisions(lineage.name, {});
    const page = await open(`/explain?find=${reference}`);
    await rows(page, "Decisions")
      .getByTitle(/^Explain/)
      .press("Enter");
    await follow(page, "See the reconciliation plan");
    await texts(rows(page, "To redo")).toEqual([like(/^1 review@1/), like(/^2 plan@1/)]);
    await follow(page, "See the plan for the whole lineage");
    await texts(rows(page, "To redo")).toHaveLength(3);
  });

  test("a blank or garbled key is told so", async () => {
    const page = await open("/", { key: null });
    for (const [key, message] of [
      ["  ", /^Enter a key/],
      ["sh_…", /^This is not a key/],
      ["", /^Enter a key/],
    ] as const) {
      await signIn(page, key);
      await texts(page.getByRole("alert")).toEqual([like(message)]);
    }
  });
});
