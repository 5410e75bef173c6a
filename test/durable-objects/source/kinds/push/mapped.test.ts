import { expect, test } from "vitest";
import { digest } from "#core/digest.ts";
import { changeWasHeard } from "#core/fact.ts";
import { LIMITS } from "#core/limits.ts";
import { timeIn } from "#core/mapping/event-time.ts";
import { sourceInput } from "#core/schemas/source.ts";
import { validate } from "#core/validate.ts";
import { github, standard } from "#test/support/senders.ts";
import { mappedSource, SECRET } from "./mapped-source.ts";

const ORDERS = {
  when: "event.kind == 'order'",
  key: "order:{event.id}",
  value: "event.data",
  time: "event.at",
};

/** A source with two orders and a fact of another kind, all current. */
async function shop(mapping = [ORDERS]) {
  const source = await mappedSource({ mapping });
  const { world, send, call, later } = source;
  const post = (body) => send(standard(SECRET, body, world.now));
  const tell = (more) => post({ kind: "order", id: 1, data: "a", at: world.now, ...more });
  await call("observe", { key: "limit", value: 1 });
  for (const id of [1, 2]) await tell({ id });
  later(10_000);
  const suspects = async () =>
    (await call("listObservations", {})).observations
      .filter(({ status }) => status === "suspect")
      .map(({ key }) => key);
  return { ...source, post, tell, suspects };
}

test.each([
  ["no value", { data: undefined }, "mapping.0.value fails"],
  ["a value that no fact can hold", { data: "\ud83d" }, "mapping.0.value is not JSON"],
  ["no date", { at: undefined }, "mapping.0.time fails"],
  ["a date with no zone", { at: "2020-01-01 10:00:00" }, "date with a zone"],
  ["a date that stands for none", { at: "0001-01-01T00:00:00Z" }, "after 2000-01-01"],
  ["a counter for a date", { at: 20260301 }, "after 2000-01-01"],
  ["a date far ahead", { at: "2999-01-01T00:00:00Z" }, "in the future"],
  ["a condition that fails", { kind: undefined }, "mapping.0.when"],
])(
  "an event with %s makes its fact suspect, past any waiver, until a newer one",
  async (_, flaw, said) => {
    const { tell, suspects, fact, plan, later, world } = await shop();
    const refund = await plan("order:1");
    expect(await tell(flaw)).toBe("suspect");
    expect(await suspects()).toEqual(["order:1"]);
    expect((await fact("order:1")).cause).toContain(said);
    expect(changeWasHeard(await fact("order:1"))).toBe(true);
    await tell({ at: world.now - 1 });
    await tell();
    expect(await refund.gate()).toBe("dependency_unverified");
    later(6000);
    await tell();
    expect(await refund.gate()).toBe("allowed");
  },
);

test("an old event that cannot be mapped is only late", async () => {
  const { tell, suspects, world } = await shop();
  expect(await tell({ data: undefined, at: world.now - 60_000 })).toBe("late");
  expect(await suspects()).toEqual([]);
});

test.each([
  ["has no key", { kind: "order", data: "b" }],
  ["is cut short", '{"kind":"user"'],
  ["is too large", { kind: "user", data: "x".repeat(LIMITS.bodyBytes) }],
])("an event that %s makes suspect every fact that it could be about", async (_, body) => {
  const { post, tell, suspects, world } = await shop([
    { ...ORDERS, when: `has(event.kind) && ${ORDERS.when}` },
  ]);
  expect(await post(body)).toBe("suspect");
  await tell({ data: "c", at: world.now - 1 });
  expect(await suspects()).toEqual(["order:1", "order:2"]);
});

test("doubt falls only on keys that start as far as this one could be made, however many such there are", async () => {
  const { tell, suspects } = await shop([
    ORDERS,
    { ...ORDERS, when: "event.kind == 'line'", key: "line:{event.id}:{event.sku}" },
  ]);
  const line = (id, sku) => tell({ kind: "line", id, sku });
  await line(1, "tea");
  await line(11, "tea");
  await line(1, " padded");
  expect([await line(1, "jam"), await line(11, "jam"), await tell({ data: "b" })]).toEqual([
    "suspect",
    "applied",
    "applied",
  ]);
  expect(await suspects()).toEqual(["line:1:tea", "line:1:jam"]);
  for (let id = 100; id < 140; id++) await line(id, null);
  expect(await line(1, "oats")).toBe("suspect");
});

test("an event that has lost its topic's header is doubt, and not one to ignore", async () => {
  const mapping = [{ ...ORDERS, when: "topic == 'order'" }];
  const { send, fact, later } = await mappedSource({ provider: "github", mapping });
  const told = (data) => github(SECRET, { id: 1, data, at: later() }, "order");
  expect(await send(told("a"))).toBe("applied");
  const { headers, ...delivery } = told("b");
  const { "x-github-event": _, ...others } = headers;
  expect(await send({ ...delivery, headers: others })).toBe("suspect");
  expect((await fact("order:1")).cause).toContain("whose header is missing");
});

test("a body that cannot be read is ignored if its topic alone rules it out", async () => {
  const { send } = await mappedSource({ provider: "github" });
  expect(await send(github(SECRET, { commits: "x".repeat(LIMITS.bodyBytes) }, "push"))).toBe(
    "ignored",
  );
});

test.each([
  [0, 600],
  [600, 0],
])("dates at %i and %i ms of one second cannot be ordered", async (first, second) => {
  const { tell, world } = await shop();
  await tell({ data: "b", at: world.now + first });
  expect(await tell({ data: "c", at: world.now + second })).toBe("suspect");
});

test("every entry that matches applies, and CEL's own values become JSON", async () => {
  const value =
    "{'n': size(event.data) + 1, 'big': 9007199254740993, 'at': timestamp('2020-01-01T00:00:00Z')}";
  const { fact } = await shop([
    ORDERS,
    { ...ORDERS, key: "sum:{event.id}", value, version: "{event.data}" },
  ]);
  expect((await fact("order:2")).value).toBe("a");
  expect(await fact("sum:2")).toMatchObject({
    version: "a",
    value: { n: 2, big: "9007199254740993", at: "2020-01-01T00:00:00.000Z" },
  });
});

test("a value that is too large to keep still changes its fact", async () => {
  const { tell, fact } = await shop();
  const data = "x".repeat(LIMITS.valueBytes);
  expect(await tell({ data })).toBe("applied");
  const { value, ...kept } = await fact("order:1");
  expect([value, kept.digest, kept.generation]).toEqual([undefined, digest("value", data), 2]);
});

test("an added entry changes nothing, a changed one casts doubt, and another provider needs its own secret", async () => {
  const { put, suspects, tell, call } = await shop();
  await put({ mapping: [{ ...ORDERS, key: "copy:{event.id}" }, ORDERS] });
  expect(await suspects()).toEqual([]);
  await put({ mapping: [{ ...ORDERS, key: "sale:{event.id}" }] });
  expect(await suspects()).toEqual(["limit", "order:1", "order:2"]);
  expect((await put({ provider: "gitlab" })).webhookSecret).toMatch(/^whsec_/);
  expect(await tell()).toBe("bad_signature");
  expect((await call("export", {})).config).toMatchObject({
    provider: "gitlab",
    mapping: [ORDERS],
  });
});

test.each([
  [{ provider: "strype" }, "provider: must be one of stripe"],
  [{ mapping: [] }, "at least one entry"],
  [{ mapping: [{ ...ORDERS, when: "event.kind ==" }] }, "mapping.0.when"],
  [{ mapping: [{ ...ORDERS, time: "topic" }] }, "it may use event"],
  [{ mapping: [{ ...ORDERS, when: "topic == 'a'" }] }, "not set for Standard Webhooks"],
  [{ provider: "gitlab", mapping: [{ ...ORDERS, when: "topic == 'a'" }] }, "not set for GitLab"],
  [{ mapping: [{ ...ORDERS, key: "{topic}" }] }, "which is not {event.PATH}"],
  [{ mapping: [{ ...ORDERS, time: undefined }] }, "use the status suspect"],
  [{ mapping: [{ ...ORDERS, status: "revoked" }] }, "does not go with a status"],
])("%j is refused", async (settings, said) => {
  const { call } = await mappedSource({});
  await expect(async () =>
    call("put", validate(sourceInput, { kind: "push", ...settings })),
  ).rejects.toThrow(said);
});

test("dates are read as senders write them", () => {
  const noon = Date.parse("2026-03-01T12:00:00Z");
  const forms = [
    ...[noon / 1000, noon, String(noon / 1000), "2026-03-01T07:00:00-05:00"],
    ...["2026-03-01 12:00:00 UTC", "2026-03-01 14:00:00 +0200", "2026-03-01 13:00:00+01"],
  ];
  expect(forms.map(timeIn)).toEqual(forms.map(() => noon));
  expect(timeIn("2026-03-01T12:00:00.000500Z")).toBe(noon + 0.5);
  const none = ["2026-03-01", "2026-02-30T12:00:00Z", "2026-03-01T12:00:00", "", 0, null, true];
  expect(none.map(timeIn)).toEqual(none.map(() => undefined));
});
