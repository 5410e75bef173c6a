import { describe, expect, test } from "vitest";
import { sharedService } from "#test/support/service.ts";
import { draft, fact, parent, release, set } from "./scenes.ts";

const service = sharedService({ args: ["--cron-every", "1d"] });
const get = (path, headers = {}) => fetch(service.url + path, { headers, redirect: "manual" });
const names = (page) => page.artifacts.map(({ id, revision }) => `${id}@${revision}`);

describe("the console's files", () => {
  test("need no key, and each comes under a policy that allows only its own origin", async () => {
    const html = await (await get("/console/")).text();
    const files = [...html.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, file]) => file);
    expect(files).toContain("console.js");
    for (const file of ["", ...files]) {
      const { status, headers } = await get(`/console/${file}`);
      expect([file, status, headers.get("x-content-type-options")]).toEqual([file, 200, "nosniff"]);
      const policy = headers.get("content-security-policy");
      expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
      expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
    }
  });

  test("are not sent again to a browser that has them", async () => {
    const etag = (await get("/console/console.js")).headers.get("etag");
    expect((await get("/console/console.js", { "if-none-match": etag })).status).toBe(304);
  });

  test("are found from the root by a browser, and are all that the path serves", async () => {
    for (const path of ["/", "/console"])
      expect((await get(path, { accept: "text/html" })).headers.get("location")).toBe("/console/");
    for (const path of ["/", "/console.js", "/console/none.js", "/console/..%2Fworker.js"])
      expect([path, (await (await get(path)).json()).code]).toEqual([path, "route_not_found"]);
  });
});

describe("the graph route", () => {
  test("pages from either end, with the facts that each page names", async () => {
    const { lineage } = await release(service.freshLineage());
    const first = await lineage.graph({ limit: 2 });
    const rest = await lineage.graph({ limit: 2, after: first.next });
    expect([names(first), names(rest), rest.next]).toEqual([
      ["review@1", "tests@1"],
      ["plan@1"],
      null,
    ]);
    expect([first.observations.map(({ key }) => key), rest.observations]).toEqual([
      ["policy", "code"],
      [],
    ]);
    const newest = await lineage.graph({ order: "newest", limit: 2 });
    const older = await lineage.graph({ order: "newest", limit: 2, after: newest.next });
    expect([names(newest), names(older), older.next]).toEqual([
      ["plan@1", "tests@1"],
      ["review@1"],
      null,
    ]);
    expect([newest.truncated, (await lineage.graph({ limit: 3 })).truncated]).toEqual([
      true,
      false,
    ]);
  });

  test("gives each edge's status, and an earlier revision its latest", async () => {
    const { lineage } = await release(service.freshLineage());
    await set(lineage, "policy", "v13");
    await lineage.artifacts.publish(draft("review", [fact("policy", 2)]));
    const [review, , plan] = (await lineage.graph({ limit: 3 })).artifacts;
    expect(review).toMatchObject({ status: "stale", latest: { revision: 2, status: "fresh" } });
    expect(review.dependencies).toMatchObject([{ key: "policy", version: "v12", status: "stale" }]);
    expect([plan.latest, plan.dependencies.map(({ status }) => status)]).toEqual([
      undefined,
      ["stale", "fresh"],
    ]);
  });

  test("a neighbourhood keeps ancestors among many children, and has no siblings", async () => {
    const { lineage } = await release(service.freshLineage());
    const children = Array.from({ length: 50 }, (_, n) =>
      draft(`child-${n}`, [parent("approval")]),
    );
    await lineage.batch({
      artifacts: [
        draft("approval", [parent("plan")]),
        draft("sibling", [parent("plan")]),
        ...children,
      ],
    });
    const around = async (limit) => names(await lineage.graph({ around: "approval", limit }));
    expect((await around(8)).filter((name) => !name.startsWith("child"))).toEqual([
      "approval@1",
      "plan@1",
      "review@1",
      "tests@1",
    ]);
    expect(await around(100)).not.toContain("sibling@1");
    await set(lineage, "code", "c2");
    expect(await around(3)).toEqual(["approval@1", "plan@1", "tests@1"]);
  });

  test.each([
    [{ revision: 1 }, "invalid_request"],
    [{ around: "plan", after: 1 }, "invalid_request"],
    [{ around: "plan", order: "newest" }, "invalid_request"],
    [{ around: "plan", revision: 2 }, "artifact_not_found"],
  ])("refuses %j", async (query, code) => {
    const { lineage } = await release(service.freshLineage());
    await expect(lineage.graph(query)).rejects.toMatchObject({ code });
  });
});
