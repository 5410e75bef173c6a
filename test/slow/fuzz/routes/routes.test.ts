import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { CODES } from "#core/codes.ts";

import { routes } from "#worker/routes/index.ts";
import { patience, runs } from "../runs.ts";
import { editText, textEdit } from "../texts.ts";
import { awkwardText, editValue, valueEdit } from "../values.ts";
import { GOOD_REQUESTS, PARAMETERS } from "./good-requests.ts";
import { valuesOf, withNames } from "./schema-values.ts";
import { api, ok, watchedService } from "./watched-service.ts";
import { operatorKey, populate } from "./world.ts";

const CASES = { withBody: 20, without: 5 };
/** So many cases share one world, before accepted changes have worn it away. */
const CASES_PER_WORLD = 40;
/** Asking a source for its state is a lineage's own business, whatever becomes of the request. */
const HOLD_TABLES = /^source\.(subscribers|subscriptions)$/;
const NOTE_TABLES = /^lineage\.(facts|history)$/;

watchedService();
const shared = {};
beforeAll(async () => {
  shared.key = await operatorKey();
  shared.document = await ok(api("GET", "/openapi.json"));
});

/** Ways to spoil a good request, from what the OpenAPI document says that the route takes. */
function changesOf(route, { paths, components }) {
  const { parameters = [], requestBody } = paths[route.path][route.method];
  const values = (schema) => valuesOf(schema, { components });
  const change = (part, value) => fc.record({ part: fc.constant(part), value });
  const PARTS = { path: "params", query: "query", header: "headers" };
  const named = parameters.map(({ in: place, name, schema }) =>
    change(PARTS[place], fc.record({ [name]: fc.oneof(values(schema), awkwardText) })),
  );
  const stray = change("query", fc.dictionary(awkwardText, awkwardText, { maxKeys: 1 }));
  const around = fc.oneof(stray, ...named, ...named);
  if (route.method === "get" || route.method === "delete") return around;
  const schema = requestBody?.content["application/json"].schema;
  const someFields = (body) =>
    fc
      .shuffledSubarray(Object.entries(body), { maxLength: Math.min(2, Object.keys(body).length) })
      .map(Object.fromEntries);
  return fc.oneof(
    around,
    change("text", textEdit),
    { weight: 4, arbitrary: change("body", valueEdit) },
    ...(schema
      ? [{ weight: 5, arbitrary: change("fields", values(schema).chain(someFields)) }]
      : []),
  );
}

async function requestFor(route, good, world, changes) {
  const sample = typeof good === "function" ? await good(world) : good;
  const names = { ...world.names, now: new Date().toISOString() };
  const valuesFor = (wanted) =>
    changes.filter(({ part }) => part === wanted).map(({ value }) => value);
  const merged = (part, base) => withNames(Object.assign({}, base, ...valuesFor(part)), names);

  const params = { ...sample.params };
  for (const [, name] of route.path.matchAll(/\{(\w+)\}/g)) {
    params[name] ??= (await PARAMETERS[name]?.(world)) ?? "plan";
  }
  const segments = merged("params", params);
  const path = route.path.replace(/\{(\w+)\}/g, (_, name) =>
    encodeURIComponent(String(segments[name]).toWellFormed()),
  );
  const query = new URLSearchParams(merged("query", sample.query));

  let body = withNames(valuesFor("body").reduce(editValue, merged("fields", sample.body)), names);
  try {
    body = sample.seal?.(body) ?? body;
  } catch {
    // Too damaged to be sealed, and so sent as it is.
  }
  const text = valuesFor("text").reduce(editText, JSON.stringify(body)).toWellFormed();
  const given = Object.entries(merged("headers")).map(([name, value]) => [
    name,
    value.replace(/[^ -~]/g, ""),
  ]);
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...(route.method !== "get" &&
      !/\{(lineage|source)\}/.test(route.path) && { "watch-d1": "yes" }),
    ...Object.fromEntries(given),
    ...sample.headers?.(text),
  };
  const sent = ["post", "put"].includes(route.method) ? text : undefined;
  return [route.method.toUpperCase(), `${path}?${query}`, sent, { key: shared.key, headers }];
}

/** A URL resolves a segment of `.` or `..`, so a request may reach another route than it was made for. */
function reachedBy(intended, [, url]) {
  const { pathname } = new URL(url, "http://service.test");
  const fits = ({ method, path }) =>
    method === intended.method &&
    new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`).test(pathname);
  return [intended, ...routes].find(fits);
}

/** Sends a request, and holds its answer and its writes to the rules for every route. */
async function judge(route, request) {
  const { status, body, written, logged } = await api(...request);
  const told = JSON.stringify({ request: request.slice(0, 3), status, body, logged });
  expect(status, told).toBeLessThan(500);
  expect(logged, told).toEqual([]);
  const outcome = body?.result?.structuredContent ?? body;
  const refused = (status >= 400 || body?.error || body?.result?.isError) && !outcome.decisionId;
  // A genuine webhook that cannot be read may tell of a change, so facts turn suspect on purpose.
  const castsDoubt = route.id === "receiveWebhook" && status !== 401;
  // A refused change to a suspect fact is noted on that fact, so that no waiver covers it.
  const mayNote = body?.code === "generation_conflict";
  if (refused && !castsDoubt)
    expect(
      written.filter((table) => !HOLD_TABLES.test(table) && !(mayNote && NOTE_TABLES.test(table))),
      told,
    ).toEqual([]);
  if (status >= 400 && !body.jsonrpc) expect(CODES[body.code]?.status, told).toBe(status);
  if (status < 300 && body)
    expect(reachedBy(route, request).answer.safeParse(body).error, told).toBeUndefined();
  return { accepted: status < 300 && !refused, written, told };
}

/** What was accepted must not break the work that comes later, or the reading of it. */
async function checkAftermath({ base, names: { lineage, source, github, page } }) {
  const paths = [
    `/alarm/LINEAGE/${lineage}`,
    ...["graph", "reconciliation", "decisions", "export"].map((part) => `${base}/${part}`),
    ...[source, github, page].flatMap((name) => [
      `/alarm/SOURCE/${name}`,
      `/v1/sources/${name}/observations`,
    ]),
  ];
  for (const path of paths) expect((await api("GET", path)).logged, path).toEqual([]);
}

test.for(routes.map((route) => [route.id, route]))("%s", patience, async ([id, route]) => {
  const reading = route.method === "get";
  if (reading) shared.world ??= await populate(shared.key);
  let world = reading ? shared.world : await populate(shared.key);
  const goods = [GOOD_REQUESTS[id] ?? {}].flat();
  for (const good of goods) {
    const { accepted, told } = await judge(route, await requestFor(route, good, world, []));
    expect(accepted, `good-requests.ts needs a request that succeeds here: ${told}`).toBe(true);
  }

  let cases = 0;
  const changes = fc.array(changesOf(route, shared.document), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(fc.nat(goods.length - 1), changes, async (which, changes) => {
    if (!reading && ++cases % CASES_PER_WORLD === 0) {
      await checkAftermath(world);
      world = await populate(shared.key);
    }
    await judge(route, await requestFor(route, goods[which], world, changes));
  });
  const quick = id in GOOD_REQUESTS && !reading ? CASES.withBody * goods.length : CASES.without;
  await fc.assert(property, { ...runs(quick), unbiased: true, endOnFailure: true });
  if (!reading) await checkAftermath(world);
});

test("the watch on the stores sees a write to an object, and one to D1", async () => {
  const world = await populate(shared.key);
  for (const [id, table] of [
    ["observe", "lineage.history"],
    ["createKey", "D1"],
  ]) {
    const route = routes.find((one) => one.id === id);
    const request = await requestFor(route, [GOOD_REQUESTS[id]].flat()[0], world, []);
    expect((await judge(route, request)).written).toContain(table);
  }
});

test("every good request belongs to a route", () => {
  expect(routes.map(({ id }) => id)).toEqual(expect.arrayContaining(Object.keys(GOOD_REQUESTS)));
});

test("a time that its offset carries past the year 9999 is refused", async () => {
  const expiresAt = "9999-12-31T23:59:59-23:59";
  const artifact = { id: "plan", kind: "plan", payload: 1, dependencies: [], expiresAt };
  const { body } = await api("POST", "/v1/lineages/far/artifacts", artifact);
  expect(body).toMatchObject({ code: "invalid_request", errors: [{ field: "expiresAt" }] });
});
