import { expect, test } from "vitest";
import { cli } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService();
const admin = (...args) => cli(args, { env: service.env });

test("overview, status and doctor all lead to the lineage that denies", async () => {
  const quiet = service.stillholds.lineage("a-quiet");
  await quiet.facts.set("policy", { value: 1 });
  await quiet.history().next();
  const { lineage, gate } = await shellOn(service);
  await gate();
  await lineage.facts.set("policy", { version: "v2", value: 2 });
  await gate();
  const { decisionId } = await gate();
  await lineage.history().next();

  const { code, stdout } = await admin("overview");
  expect(code).toBe(0);
  expect(stdout).toContain("In the last hour: 1 allowed, 2 denied, and 0 that shadow");
  expect(stdout).toMatch(/denied +·{50,}[·▁-█]+\n/);
  expect(stdout).toMatch(
    new RegExp(
      `2 × "policy" changed\n +in +${lineage.name}\n.*v1 to v2.*\n.*explain ${decisionId}`,
    ),
  );
  const day = JSON.parse((await admin("overview", "--window", "day", "--json")).stdout);
  expect([day.periods.length, day.denied.count]).toEqual([24, 2]);
  expect((await admin("overview", "--window", "week")).code).toBe(2);

  const standing = async (name) => (await admin("status", "--lineage", name)).stdout.split("\n")[0];
  expect(await standing(lineage.name)).toBe(`${lineage.name} has 1 stale or suspect artifact.`);
  expect(await standing("a-quiet")).toBe("a-quiet is healthy.");
  expect((await admin("status")).stdout).toBe(
    `denying ${lineage.name}  2 denials in the last hour\nok      a-quiet\n`,
  );
  expect(await admin("doctor")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("The last hour had 2 denials."),
  });
});
