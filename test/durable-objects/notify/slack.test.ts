import { expect, test } from "vitest";
import { bodyFor } from "#objects/notify/body.ts";

function said(topic, type, data, { lineage = "shop", actor = "agent" } = {}) {
  const notice = { type: topic, data: { event: { type, actor: { name: actor }, data } } };
  const endpoint = { format: "slack", serviceUrl: "https://stillholds.example" };
  return JSON.parse(bodyFor(endpoint, { kind: "lineage", name: lineage }, JSON.stringify(notice)))
    .text;
}
const denial = { decisionId: "dec_1", code: "artifact_stale", operation: "refund", target: "t" };

test("a claim that went stale is told with the files that changed", () => {
  const cause = "2 files changed in auth/** (auth/jwt.ts, auth/keys.ts)";
  expect(said("lineage.stale", "fact.revoked", { key: "claim/auth", staleCount: 3, cause })).toBe(
    `A change of "claim/auth" made 3 of the revisions in lineage shop stale. The cause: "${cause}"`,
  );
});

test("a suspect fact is told with its cause, which stays text", () => {
  expect(said("lineage.suspect", "fact.suspect", { key: "k", cause: "<!here>\n503" })).toMatch(
    /is denied\. The cause: "&lt;!here&gt; 503"$/,
  );
});

test.each([
  [{ changed: [{ reason: "superseded", artifact: "review" }] }, ', because of "review".'],
  [
    { suspect: [{ source: "terms", key: "content" }], rule: "refunds" },
    ', because of "content" of source terms.',
  ],
  [{ rule: "refunds" }, ', under the rule "refunds".'],
  [{ changed: [{ reason: "recovered" }] }, "."],
])("a denial with %j ends in %s", (more, end) => {
  expect(said("lineage.denied", "gate.denied", { ...denial, ...more })).toBe(
    `"agent" was denied "refund" on "t" in lineage shop: artifact_stale${end}`,
  );
});

test("the longest names and causes fit in one of Slack's blocks", () => {
  const long = "&".repeat(500);
  const from = { lineage: "l".repeat(128), actor: long };
  const denied = {
    ...denial,
    operation: long,
    target: long,
    suspect: [{ source: from.lineage, key: long }],
    code: "dependency_unverified",
    shadow: true,
  };
  const texts = [
    said("lineage.denied", "gate.denied", denied, from),
    said("lineage.stale", "fact.revoked", { key: long, cause: long, staleCount: 1e6 }, from),
  ];
  for (const text of texts) expect(text.length).toBeLessThanOrEqual(3000);
});
