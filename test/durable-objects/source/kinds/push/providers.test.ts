// The payloads are invented, in the shapes that each sender documents.
import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { mapEvent, requireMapping } from "#core/mapping/map-event.ts";
import { mapping } from "#core/schemas/mapping.ts";
import { PROVIDER_NAMES, providerNamed } from "#shared/providers/index.ts";
import { github, gitlab, shopify, standard, stripe } from "#test/support/senders.ts";
import { mappedSource, SECRET } from "./mapped-source.ts";

const OTHER = `whsec_${"b3RoZXIh".repeat(4)}`;
const SIGNERS = {
  stripe,
  standard,
  gitlab: standard,
  github: (secret, body) => github(secret, body, "ping"),
  shopify: (secret, body) => shopify(secret, body, "shop/update"),
};

describe.each(PROVIDER_NAMES)("%s", (provider) => {
  test("its ready mapping is one that a user could send", () => {
    expect(() => requireMapping(mapping.parse(providerNamed(provider).mapping))).not.toThrow();
  });

  test("takes only its own signature, of this very body, with a live secret", async () => {
    const { send, world, call } = await mappedSource({ provider });
    const body = '{"object":"nothing","name":"grün"}';
    const sign = (secret, as = provider) => SIGNERS[as](secret, body, world.now);
    expect(await send(sign(SECRET))).toBe("ignored");
    const foreign = PROVIDER_NAMES.filter((name) => SIGNERS[name] !== SIGNERS[provider]);
    for (const delivery of [
      sign(OTHER),
      { ...sign(SECRET), body: `${body} ` },
      { body, headers: {} },
      ...foreign.map((name) => sign(SECRET, name)),
    ])
      expect(await send(delivery)).toBe("bad_signature");
    await call("rotateSecret", { webhookSecret: OTHER, overlapMs: 1000 });
    expect([await send(sign(SECRET)), await send(sign(OTHER))]).toEqual(["ignored", "ignored"]);
    world.now += 1000;
    expect(await send(sign(SECRET))).toBe("bad_signature");
  });
});

describe("Stripe", () => {
  const charge = (refunded) => ({
    id: "ch_3K",
    object: "charge",
    amount: 4000,
    amount_refunded: refunded,
  });
  async function account() {
    const source = await mappedSource({ provider: "stripe" });
    const { world, send } = source;
    const event = (type, object, more) => ({
      ...{ id: "evt_1", object: "event", api_version: "2025-09-30", livemode: true, type },
      ...{
        created: Math.floor(world.now / 1000),
        data: { object },
        request: { id: null },
        ...more,
      },
    });
    const post = (body) => send(stripe(SECRET, body, world.now));
    return { ...source, event, post, tell: (...parts) => post(event(...parts)) };
  }

  test("a refund makes a plan stale, and the event before it cannot come back", async () => {
    const { event, post, tell, plan, later, fact } = await account();
    const first = event("charge.succeeded", charge(0));
    expect([await post(first), await post(first)]).toEqual(["applied", "duplicate"]);
    const refund = await plan("charge:ch_3K");
    expect(await refund.gate()).toBe("allowed");
    later();
    await tell("charge.refunded", charge(4000));
    expect(await refund.gate()).toBe("artifact_stale");
    expect(await post(first)).toBe("late");
    expect((await fact("charge:ch_3K")).value).toEqual(charge(4000));
  });

  test("two states within one second are suspect, until a later event or a write through the API", async () => {
    const { tell, fact, call, later } = await account();
    await tell("charge.succeeded", charge(0));
    later(400);
    expect(await tell("charge.updated", charge(0))).toBe("duplicate");
    expect(await tell("charge.refunded", charge(10))).toBe("suspect");
    await call("observe", { key: "charge:ch_3K", value: charge(10), overwrite: true });
    expect((await fact("charge:ch_3K")).status).toBe("current");
  });

  test("a captured delivery is refused after five minutes, and any one v1 signature will do", async () => {
    const { event, send, world, later } = await account();
    const { headers, body } = stripe(SECRET, event("charge.succeeded", charge(0)), world.now);
    const signed = (text) => send({ body, headers: { "stripe-signature": text } });
    const own = headers["stripe-signature"];
    expect(await signed(own.replace("v1=", "v0="))).toBe("bad_signature");
    expect(await signed(`${own.replace("v1=", `v1=${"0".repeat(64)},v1=`)},v0=00`)).toBe("applied");
    later(301_000);
    expect(await signed(own)).toBe("bad_signature");
    expect(await signed(own.replace(/t=\d+/, `t=${world.now / 1000}`))).toBe("bad_signature");
  });

  test("deletions, connected accounts, thin events, and events about nothing", async () => {
    const { tell, post, fact, later } = await account();
    const coupon = { id: "SPRING", object: "coupon", percent_off: 10 };
    await tell("coupon.created", coupon);
    await tell("coupon.deleted", coupon, { account: "acct_7" });
    await tell("customer.subscription.deleted", {
      id: "sub_1",
      object: "subscription",
      status: "canceled",
    });
    expect((await fact("coupon:SPRING")).status).toBe("current");
    expect((await fact("acct_7/coupon:SPRING")).status).toBe("revoked");
    expect((await fact("subscription:sub_1")).value.status).toBe("canceled");

    const thin = (type, related_object) =>
      post({ object: "v2.core.event", type, created: later(), related_object });
    expect([
      await tell("balance.available", { object: "balance", available: [] }),
      await tell("invoice.upcoming", { id: null, object: "invoice" }),
      await thin("v2.core.event_destination.ping", {
        id: "ed_1",
        type: "v2.core.event_destination",
      }),
      await thin("v1.billing.meter.no_meter_found", null),
    ]).toEqual(Array(4).fill("ignored"));
    await thin("v1.coupon.updated", { id: "SPRING", type: "coupon", url: "/v1/coupons/SPRING" });
    expect((await fact("coupon:SPRING")).status).toBe("suspect");
  });

  test("no secret is made for it, and an API key is not taken for one", async () => {
    const { world } = await account();
    const call = world.source("new");
    const { webhookSecret, source } = await call("put", { kind: "push", provider: "stripe" });
    expect([webhookSecret, source.advice]).toEqual([
      undefined,
      [expect.stringContaining("rotate-secret")],
    ]);
    await expect(call("rotateSecret", {})).rejects.toThrow("Stripe makes it");
    await expect(
      call("rotateSecret", { webhookSecret: "rk_an_api_key_by_mistake" }),
    ).rejects.toThrow("signing secret");
  });
});

describe("Shopify", () => {
  const [ID, NEXT] = ["820000000000000001", "820000000000000002"];
  const order = (id, status, time) =>
    `{"id":${id},"admin_graphql_api_id":"gid:\\/\\/shopify\\/Order\\/${id}","financial_status":"${status}",` +
    `"note":"call ${NEXT}","updated_at":"${time}","line_items":[{"id":${NEXT},"quantity":2}]}`;
  const inNewYork = (time) =>
    new Date(Date.parse(time) - 5 * 3_600_000).toISOString().replace(".000Z", "-05:00");
  async function shop() {
    const source = await mappedSource({ provider: "shopify" });
    return { ...source, tell: (topic, body) => source.send(shopify(SECRET, body, topic)) };
  }

  test("64-bit ids keep every digit, in keys and in values", async () => {
    const { tell, fact, later } = await shop();
    await tell("orders/paid", order(ID, "paid", inNewYork(later())));
    await tell("orders/create", order(NEXT, "pending", inNewYork(later())));
    expect((await fact(`order:${ID}`)).value).toMatchObject({
      id: ID,
      financial_status: "paid",
      note: `call ${NEXT}`,
      line_items: [{ id: NEXT, quantity: 2 }],
    });
  });

  test("an old body stays old, whatever its unsigned headers say", async () => {
    const { tell, send, fact, later } = await shop();
    const old = order(ID, "paid", later());
    await tell("orders/updated", order(ID, "refunded", later()));
    for (const topic of ["orders/updated", "products/update"]) {
      const replay = shopify(SECRET, old, topic);
      replay.headers["x-shopify-triggered-at"] = later();
      expect(await send(replay)).toBe("late");
    }
    expect((await fact(`order:${ID}`)).value.financial_status).toBe("refunded");
  });

  test("a deletion has no date, and wins over an update from a clock that is ahead, in either order", async () => {
    const { tell, fact, world } = await shop();
    const ahead = new Date(world.now + 2000).toISOString();
    await tell("orders/updated", order(ID, "paid", ahead));
    for (const id of [ID, NEXT]) await tell("orders/delete", `{"id":${id}}`);
    await tell("orders/updated", order(NEXT, "paid", ahead));
    for (const id of [ID, NEXT]) expect((await fact(`order:${id}`)).status).toBe("revoked");
  });

  test("a body with fields left out is doubt, stock has keys of its own, and other topics are ignored", async () => {
    const { tell, fact, later } = await shop();
    await tell("orders/create", order(ID, "paid", later()));
    const level = { inventory_item_id: 5, location_id: 9 };
    await tell(
      "inventory_levels/update",
      JSON.stringify({ ...level, available: 3, updated_at: later() }),
    );
    expect((await fact("inventory:9:5")).value.available).toBe(3);
    await tell("inventory_levels/disconnect", JSON.stringify(level));
    expect((await fact("inventory:9:5")).status).toBe("revoked");
    expect([
      await tell("orders/edited", `{"order_edit":{"id":7,"order_id":${ID}}}`),
      await tell("refunds/create", '{"id":7,"admin_graphql_api_id":"gid://shopify/Refund/7"}'),
      await tell("customers/redact", '{"shop_id":1,"customer":{"id":2}}'),
      await tell("orders/updated", `{"id":${ID},"note":"x"}`),
    ]).toEqual(["ignored", "ignored", "ignored", "suspect"]);
    expect((await fact(`order:${ID}`)).status).toBe("suspect");
  });
});

describe("GitLab", () => {
  const ruby = (time) => time.replace("T", " ").replace("Z", " UTC");
  const mergeRequest = (head, updated_at) => ({
    object_kind: "merge_request",
    labels: [{ id: 4, title: "backend" }],
    object_attributes: {
      ...{
        id: 900,
        iid: 12,
        target_project_id: 34,
        state: "opened",
        title: "Cache prices",
        draft: false,
      },
      ...{ source_branch: "cache", target_branch: "main", last_commit: { id: head }, updated_at },
    },
  });

  test("a secret token or a signing token will do, and each of its date forms is ordered", async () => {
    const { send, fact, later, world, put } = await mappedSource({ provider: "gitlab" });
    const first = mergeRequest("aaa", ruby(later()));
    expect(await send(gitlab(`${SECRET}x`, first))).toBe("bad_signature");
    expect(await send(gitlab(SECRET, first))).toBe("applied");
    const signed = standard(SECRET, mergeRequest("bbb", later().replace("Z", ".250Z")), world.now);
    expect(
      await send({ ...signed, headers: { ...signed.headers, "x-gitlab-token": "another" } }),
    ).toBe("applied");
    await put({ webhookSecret: "any words, chosen by a person" });
    expect(await send(gitlab("any words, chosen by a person", first))).toBe("late");
    expect((await fact("merge_request:34:12")).value).toMatchObject({
      head: "bbb",
      labels: ["backend"],
    });
  });

  test("a pipeline that runs again is in doubt until it finishes again", async () => {
    const { send, plan, later } = await mappedSource({ provider: "gitlab" });
    const pipeline = (status, finished_at) =>
      send(
        gitlab(SECRET, {
          object_kind: "pipeline",
          object_attributes: { id: 8, ref: "main", sha: "aaa", status, finished_at },
        }),
      );
    const finished = ruby(later());
    await pipeline("success", finished);
    const release = await plan("pipeline:8");
    later(60_000);
    await pipeline("running", finished);
    await pipeline("success", finished);
    expect(await release.gate()).toBe("dependency_unverified");
    await pipeline("failed", ruby(later(60_000)));
    expect(await release.gate()).toBe("artifact_stale");
  });

  test("issues, deployments and flags are mapped, and a comment is not", async () => {
    const { send, fact, later, call } = await mappedSource({ provider: "gitlab" });
    const tell = (object_kind, rest) => send(gitlab(SECRET, { object_kind, ...rest }));
    const issue = { project_id: 34, iid: 3, state: "closed", title: "Slow", description: null };
    await tell("issue", { labels: [], object_attributes: { ...issue, updated_at: later() } });
    const status_changed_at = ruby(later()).replace("UTC", "+0000");
    await tell("deployment", {
      deployment_id: 6,
      status: "failed",
      environment: "live",
      short_sha: "aaa",
      status_changed_at,
    });
    await call("observe", { key: "feature_flag:2", value: true });
    await tell("feature_flag", { object_attributes: { id: 2, active: false } });
    expect((await fact("issue:34:3")).value.state).toBe("closed");
    expect((await fact("deployment:6")).value.status).toBe("failed");
    expect((await fact("feature_flag:2")).status).toBe("suspect");
    expect(await tell("note", { object_attributes: { id: 1, note: "Why?" } })).toBe("ignored");
  });
});

describe("GitHub", () => {
  const pull = (sha, updated_at, full_name = "shop/till") => ({
    action: "synchronize",
    repository: { id: 77, full_name },
    pull_request: {
      ...{
        number: 5,
        state: "open",
        title: "Round down",
        draft: false,
        merged_at: null,
        labels: [],
      },
      ...{ head: { sha }, base: { ref: "main" }, updated_at },
    },
  });

  test("a new head makes a plan stale, also as a form and after a rename", async () => {
    const { send, plan, later } = await mappedSource({ provider: "github" });
    const first = github(SECRET, pull("aaa", later()), "pull_request");
    await send(first);
    const merge = await plan("pull_request:77:5");
    expect(await send(github(SECRET, { zen: "Hello.", hook_id: 1 }, "ping"))).toBe("ignored");
    expect(await merge.gate()).toBe("allowed");
    const form = new URLSearchParams({
      payload: JSON.stringify(pull("bbb", later(), "shop/checkout")),
    });
    await send(github(SECRET, String(form), "pull_request"));
    expect([await merge.gate(), await send(first)]).toEqual(["artifact_stale", "late"]);
  });

  test("an issue that is deleted is revoked, though its date did not move", async () => {
    const { send, fact, later } = await mappedSource({ provider: "github" });
    const issue = {
      number: 9,
      state: "open",
      title: "Leak",
      body: null,
      labels: [],
      updated_at: later(),
    };
    for (const action of ["opened", "deleted"])
      await send(github(SECRET, { action, issue, repository: { id: 77 } }, "issues"));
    expect((await fact("issue:77:9")).status).toBe("revoked");
  });

  test("every example that Octokit publishes is mapped or ignored", () => {
    const results = createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(
      ({ name, examples }) =>
        examples.flatMap((example) =>
          mapEvent(
            providerNamed("github").mapping,
            { body: JSON.stringify(example), topic: name },
            Date.now(),
          ),
        ),
    );
    expect(results.filter(({ flaw }) => flaw)).toEqual([]);
    expect(new Set(results.map(({ key }) => key.split(":")[0])).size).toBe(5);
  });
});

describe("Standard Webhooks", () => {
  test("a full event is a value, a thin one is doubt, and a deletion revokes", async () => {
    const { send, fact, later, world } = await mappedSource({ provider: "standard" });
    const tell = (type, data) =>
      send(standard(SECRET, { type, timestamp: later(), data }, world.now));
    const states = [];
    for (const [type, more] of [
      ["contact.updated", { name: "A" }],
      ["contact.updated"],
      ["contact.deleted"],
    ]) {
      await tell(type, { id: "c_1", ...more });
      states.push((await fact("c_1")).status);
    }
    expect(states).toEqual(["current", "suspect", "revoked"]);
    expect(await tell("ping", { success: true })).toBe("ignored");
  });

  const KEY = Buffer.from("thirty-two bytes of a secret key").toString("base64");
  test.each([`whsec_${KEY}`, `v1,whsec_${KEY}`, KEY, KEY.replace("=", "")])(
    "the secret %s is taken",
    async (shown) => {
      const { send, world, put, call } = await mappedSource({});
      const delivery = standard(`whsec_${KEY}`, { type: "ping" }, world.now);
      await put({ webhookSecret: shown });
      expect(await send(delivery)).toBe("ignored");
      await call("rotateSecret", { overlapMs: 0 });
      expect(await send(delivery)).toBe("bad_signature");
      await call("rotateSecret", { webhookSecret: shown });
      expect(await send(delivery)).toBe("ignored");
    },
  );
});
