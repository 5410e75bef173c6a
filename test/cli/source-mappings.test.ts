import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, tempFolder } from "#test/support/cli.ts";
import { github, gitlab, shopify, stripe } from "#test/support/senders.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const SECRET = "whsec_shown0by0the0sender";
const source = (args, options) =>
  cli(["source", ...args], { env: { ...service.env, SECRET }, ...options });
const NOON = "2025-03-01T12:00:00Z";
const REFUNDED = {
  ...{ object: "event", type: "charge.refunded", created: Date.parse(NOON) / 1000 },
  data: { object: { object: "charge", id: "ch_1", refunded: true } },
};

async function post(name, delivery) {
  const response = await fetch(`${service.url}/v1/webhooks/${name}`, {
    method: "POST",
    ...delivery,
  });
  const { outcome, code } = await response.json();
  return [response.status, outcome ?? code];
}

test("a Stripe source is added first, and given its secret once Stripe has shown it", async () => {
  const added = await source(["add", "payments", "--provider", "stripe"]);
  expect(added.stdout).toMatch(/\/v1\/webhooks\/payments\nNote: .*rotate-secret/);
  expect(await post("payments", stripe(SECRET, REFUNDED))).toEqual([401, "bad_signature"]);
  const rotated = await source(["rotate-secret", "payments", "--webhook-secret-env", "SECRET"]);
  expect([rotated.code, rotated.stdout.includes(SECRET)]).toEqual([0, false]);
  expect(await post("payments", stripe(SECRET, REFUNDED))).toEqual([200, "applied"]);
  expect((await source(["show", "payments"])).stdout).toMatch(
    /mapping +5 entries.*charge:ch_1 +current/s,
  );
  const tried = await source(["try", "-", "--source", "payments", "--json"], {
    input: JSON.stringify(REFUNDED),
  });
  const [stored] = await service.stillholds.source("payments").read(["charge:ch_1"]);
  expect(JSON.parse(tried.stdout).facts).toMatchObject([
    { version: stored.version, value: stored.value },
  ]);
});

test.each([
  ["shopify", shopify(SECRET, '{"id":820000000000000001}', "orders/delete")],
  [
    "github",
    github(
      SECRET,
      { repository: { id: 1 }, sha: "a", context: "ci", state: "success", updated_at: NOON },
      "status",
    ),
  ],
  [
    "gitlab",
    gitlab(SECRET, {
      object_kind: "deployment",
      deployment_id: 1,
      status: "success",
      environment: "live",
      short_sha: "a",
      status_changed_at: NOON,
    }),
  ],
])("the headers of %s reach its source", async (provider, delivery) => {
  await service.stillholds.source(provider).put({ kind: "push", provider, webhookSecret: SECRET });
  expect(await post(provider, delivery)).toEqual([200, "applied"]);
  expect(await post("nowhere", delivery)).toEqual([401, "bad_signature"]);
});

test("a printed mapping is edited and tried on a saved event, however the two were saved", async () => {
  const cwd = tempFolder();
  const save = (name, text) =>
    writeFileSync(
      join(cwd, name),
      Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    );
  const tryIt = (...more) =>
    source(["try", "event.json", "--mapping", "own.yaml", ...more], { cwd, env: {} });
  const { stdout: ready } = await source(["mapping", "--provider", "stripe"]);
  save("event.json", JSON.stringify(REFUNDED, null, 2));
  save("own.yaml", ready.replace("value: event.data.object", "value: event.data.object.refunded"));
  expect(await tryIt()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^charge:ch_1 is current.*value +true\n$/s),
  });
  save("own.yaml", ready.replace("event.created", "event.made"));
  expect(await tryIt()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/is suspect.*mapping.0.time fails/s),
  });
  save("own.yaml", "- key: {event.id}\n  status: revoked");
  expect(await tryIt()).toMatchObject({ code: 2, stderr: expect.stringContaining("needs quotes") });
  expect((await source(["try", "event.json", "--provider", "github"], { cwd })).stderr).toContain(
    "x-github-event",
  );
});

test("a mapping that asks for a topic cannot be tried on a sender that sends none", async () => {
  const file = join(tempFolder(), "mapping.json");
  writeFileSync(file, JSON.stringify([{ when: "topic == 'a'", key: "k", status: "suspect" }]));
  const flags = ["--provider", "stripe", "--mapping", file, "--topic", "a"];
  const { code, stderr } = await source(["try", "-", ...flags], { input: "{}" });
  expect([code, stderr]).toEqual([2, expect.stringContaining("not set for Stripe")]);
});
