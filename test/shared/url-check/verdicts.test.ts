import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { guardedFetch } from "#platform/outbound.ts";
import { checkUrl, pinUrl, URL_LIMITS } from "#shared/url-check/index.ts";
import { startOrigin } from "#test/support/origin.ts";

const origin = await startOrigin();
const other = await startOrigin();
afterAll(() => Promise.all([origin.close(), other.close()]));

const NOW = 1_000_000;
const ports = (more) => ({ fetch, now: () => NOW, signal: new AbortController().signal, ...more });
const tagged = (etag, body = "terms") => ({ headers: { etag }, body });
const redirect = (location) => ({ status: 302, headers: { location } });
const MONDAY = "Mon, 05 Jan 2015 10:00:00 GMT";

let count = 0;
async function pinned(page, type = "url_etag", more = {}) {
  const path = `/page-${++count}`;
  origin.pages[path] = page;
  const spec = { type, url: origin.url + path };
  const result = await pinUrl(spec, ports(more));
  const check = (next, extra = more) => {
    origin.pages[path] = next;
    return checkUrl(spec, result.pin, ports(extra));
  };
  return { ...result, check, path };
}

test.each([
  ["the same tag", tagged('"k1"'), "PASS"],
  ["a weakened tag", tagged('W/"k1"'), "PASS"],
  [
    "a compressed copy",
    { headers: { etag: '"k1-gzip"', "content-encoding": "gzip" }, body: gzipSync("terms") },
    "PASS",
  ],
  ["another server's tag", tagged('"zz"'), "PASS"],
  ["other bytes", tagged('"k2"', "new terms"), "FAIL"],
  ["other bytes under the old tag", tagged('"k1"', "new terms"), "FAIL"],
  ["404", { status: 404 }, "FAIL"],
  ["410", { status: 410 }, "FAIL"],
  ...[202, 206, 401, 403, 429, 500, 503].map((status) => [status, { status }, "UNKNOWN"]),
  ["a body over the limit", { body: Buffer.alloc(URL_LIMITS.bodyBytes + 1) }, "UNKNOWN"],
  [
    "a body cut short",
    (_, out) => void out.writeHead(200, { "content-length": 99 }).write("te", () => out.destroy()),
    "UNKNOWN",
  ],
  ["a redirect loop", ({ path }) => redirect(path), "UNKNOWN"],
])("%s", async (_, page, verdict) => {
  const { check } = await pinned(tagged('"k1"'));
  expect(await check(page)).toMatchObject({ verdict });
  expect(await check(tagged('"k1"'))).toMatchObject({ verdict: "PASS" });
});

test.each([
  ["url_etag", "etag", "if-none-match", '"k1"'],
  ["url_last_modified", "last-modified", "if-modified-since", MONDAY],
])("%s asks conditionally", async (type, header, condition, value) => {
  const { check } = await pinned({ headers: { [header]: value }, body: "terms" }, type);
  const result = await check(({ headers }) => ({
    status: headers[condition] === value ? 304 : 500,
  }));
  expect(result.verdict).toBe("PASS");
});

test("a 304 that nobody asked for proves nothing", async () => {
  const { check } = await pinned({ body: "terms" });
  expect((await check({ status: 304 })).verdict).toBe("UNKNOWN");
});

test("a page rolled back to an older date is read again", async () => {
  const dated = (date) => ({ "last-modified": date });
  const { check } = await pinned({ headers: dated(MONDAY), body: "new" }, "url_last_modified");
  const result = await check(({ headers }) => ({
    status: headers["if-modified-since"] ? 304 : 200,
    headers: dated("Sun, 04 Jan 2015 10:00:00 GMT"),
    body: "old",
  }));
  expect(result.verdict).toBe("FAIL");
});

test("a date from the second of the reading is not trusted", async () => {
  const page = { headers: { "last-modified": MONDAY, date: MONDAY }, body: "terms" };
  expect((await pinned(page, "url_last_modified")).pin.lastModified).toBeUndefined();
});

test("a validator is not shown to the page that a new redirect leads to", async () => {
  origin.pages["/moved"] = ({ headers }) =>
    headers["if-none-match"] ? { status: 304 } : tagged('"1"', "b");
  const { check } = await pinned(tagged('"1"', "a"));
  expect((await check(redirect("/moved"))).verdict).toBe("UNKNOWN");
});

test("with no validator the body's hash is used, and that is said", async () => {
  const { note, check } = await pinned({ body: "terms" });
  expect(note).toMatch(/hash of the body/);
  expect(await check({ body: "terms" })).toEqual({
    verdict: "PASS",
    reason: expect.stringContaining(note),
  });
  expect((await check({ body: "other" })).verdict).toBe("FAIL");
});

test("a page with a clock in it is noticed when pinning", async () => {
  let seconds = 0;
  const sleep = async (ms) => {
    seconds += Math.floor(ms / 1000);
  };
  const clock = await pinned(() => ({ body: `terms at ${seconds}` }), "url_etag", { sleep });
  expect(clock.volatile).toMatch(/selector/);
  expect(await pinned({ body: "terms" }, "url_etag", { sleep })).not.toHaveProperty("volatile");
});

test("a page that is not there cannot be pinned", async () => {
  expect(await pinned({ status: 404 })).toMatchObject({
    ok: false,
    reason: "the server answered 404",
  });
});

test.each([
  [{ "retry-after": "120" }, 120_000],
  [{ "retry-after": "Mon, 05 Jan 2015 10:01:00 GMT", date: MONDAY }, 60_000],
  [{ "retry-after": "99999999999" }, URL_LIMITS.retryAfterMs],
])("%j is passed on", async (headers, waitMs) => {
  const { check } = await pinned(tagged('"k1"'));
  expect((await check({ status: 429, headers })).retryAt).toBe(NOW + waitMs);
});

test("a body that stalls is UNKNOWN", async () => {
  const { check } = await pinned(tagged('"k1"'));
  const timer = new AbortController();
  const stall = (_, out) => void out.write("te", () => timer.abort());
  const result = await check(stall, { signal: timer.signal });
  expect(result).toEqual({ verdict: "UNKNOWN", reason: "there was no complete answer in time" });
});

test("secret headers follow a redirect within the origin, and never leave it", async () => {
  origin.pages["/near"] = redirect(`${other.url}/far`);
  other.pages["/far"] = redirect(`${origin.url}/back`);
  origin.pages["/back"] = { body: "terms" };
  await pinned(redirect("/near"), "url_etag", { headers: { "x-api-key": "s3" } });
  const hops = [origin.requestsTo("/near"), other.requestsTo("/far"), origin.requestsTo("/back")];
  expect(hops.map(([{ headers }]) => headers["x-api-key"])).toEqual(["s3", undefined, undefined]);
});

test("the guard stops a request to loopback, also behind a redirect", async () => {
  const refused = await pinned({ body: "terms" }, "url_etag", {
    fetch: guardedFetch({ fetch, allowPrivate: false }),
  });
  expect(refused.reason).toMatch(/not a public address/);
  expect(origin.requestsTo(refused.path)).toEqual([]);

  const asked = [];
  const publicHost = async (url) => {
    asked.push(url);
    return new Response(null, redirect(`${origin.url}/inside`));
  };
  const result = await pinUrl(
    { type: "url_etag", url: "https://docs.example/" },
    ports({ fetch: guardedFetch({ fetch: publicHost, allowPrivate: false }) }),
  );
  expect(result.reason).toMatch(/not a public address/);
  expect(asked).toEqual(["https://docs.example/"]);
});
