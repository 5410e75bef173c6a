import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { offerPrecondition, protectable } from "#core/fencing/binding.ts";
import { readOrdinaryAnswer } from "#core/fencing/ordinary-answer.ts";
import { fillRequest } from "#core/fencing/ordinary-request.ts";
import { adapterInput, withDefaults } from "#core/fencing/registration.ts";
import { fillUrl, matchUrl } from "#core/fencing/url-template.ts";
import { validate } from "#core/validate.ts";
import { recipe } from "#test/support/recipes.ts";

const API = "https://api.example";

describe("URL templates", () => {
  const template = { url: `${API}/orders/{effect.id}/refund?note={effect.note}&v=1` };

  test("whatever the values are, each stays in its place and is read back whole", () => {
    const unit = fc.constantFrom(..."/\\.%2eEfF?#&=;@:+ 'a*{}é😀\n");
    const text = fc.string({ unit, maxLength: 6 });
    let filled = 0;
    const holds = (id, note, allowSlashes) => {
      const url = fillUrl({ ...template, allowSlashes }, { id, note });
      if (typeof url !== "string") return;
      filled++;
      const { origin, pathname, searchParams, hash, href } = new URL(url);
      expect([href, origin, hash]).toEqual([url, API, ""]);
      expect(pathname.split("/").map(decodeURIComponent)).toEqual(["", "orders", id, "refund"]);
      expect([...searchParams].flat()).toEqual(["note", note, "v", "1"]);
      expect(matchUrl({ ...template, allowSlashes }, url)).toEqual([]);
    };
    fc.assert(fc.property(text, text, fc.boolean(), holds), { numRuns: 1000 });
    expect(filled).toBeGreaterThan(200);
  });

  test.each([
    "",
    ".",
    "..",
    "..;x",
    "a/../b",
    "a//b",
    "/a",
    "a\\b",
    "%2e%2e",
    "1\n",
    1.5,
    null,
    {},
  ])("%j fills no segment, even where slashes are allowed", (id) => {
    expect(fillUrl({ ...template, allowSlashes: true }, { id, note: "n" })).toHaveProperty("flaw");
  });

  test("a slash needs the target's leave", () => {
    expect(fillUrl(template, { id: "a/b", note: "a/b" }).flaw).toContain("allowSlashes");
  });

  test.each(["7/x", "", "..", "%2E%2E", "a%2Fb", "%37", "7?x=", "7#", "%"])(
    "* does not match %j",
    (segment) => {
      const star = { url: `${API}/pulls/*/merge` };
      expect(matchUrl(star, `${API}/pulls/7/merge`, {})).toEqual(["7"]);
      expect(matchUrl(star, `${API}/pulls/${segment}/merge`, {})).toBeUndefined();
    },
  );

  const protectedAt = (entry, target, effect) =>
    protectable({ name: "a", targets: [entry] }, { lineage: "l", target, effect, operation: "o" });

  test("under a *, a token protects only the record that the URL picks", () => {
    const entry = { url: `${API}/pulls/*`, protects: [{ key: "pull:", keySuffixFrom: "n" }] };
    expect(protectedAt(entry, `${API}/pulls/7`, { n: 7 })).toEqual([{ key: "pull:7" }]);
    expect(protectedAt(entry, `${API}/pulls/7`, { n: 8 })).toEqual([]);
    expect(() => protectedAt({ ...entry, exact: true }, `${API}/pulls/7`, {})).toThrow("not list");
  });

  test("under two, the other one cannot stand in for the record", () => {
    const protects = [{ key: "order:", keySuffixFrom: "n" }];
    const entry = { url: `${API}/shops/*/orders/*`, protects };
    expect(protectedAt(entry, `${API}/shops/7/orders/8`, { n: 7 })).toEqual([]);
  });

  test("a key takes several values, and a refusal gives the URL that the effect has", () => {
    const protects = [{ key: "head:", keySuffix: "{effect.repo}#{effect.n}" }];
    const entry = { url: `${API}/{effect.repo}/{effect.n}`, protects };
    const effect = { repo: "a b", n: 7 };
    expect(protectedAt(entry, `${API}/a%20b/7`, effect)).toEqual([{ key: "head:a b#7" }]);
    expect(() => protectedAt(entry, `${API}/a b/7`, effect)).toThrow(`lists ${API}/a%20b/7`);
  });
});

describe("registration", () => {
  const s3 = recipe("s3", API);
  const url = (text) => ({ targets: [{ url: text, protects: [] }] });
  const request = (changes) => ({ request: { ...s3.request, ...changes } });
  const answers = (changes) => ({ answers: { ...s3.answers, ...changes } });

  test.each([
    [url("https://{effect.host}.example/"), "host"],
    [url("https://api.example{effect.rest}"), "host"],
    [url("https://*/orders"), "host"],
    [url(`${API}/{id}`), "is not {effect.PATH}"],
    [url(`${API}/?v={token}`), "request.query"],
    [url(`${API}/{effect.a}-{effect.b}`), "at most"],
    [url(`${API}/%2{effect.a}`), "percent-escape"],
    [url(`${API}/?{effect.a}`), "after NAME="],
    [{ runsIn: "client" }, "only the service"],
    [{ operation: undefined }, "operation: is required"],
    [{ mechanism: "http_etag" }, "mechanism"],
    [{ request: undefined }, "request: is required"],
    [{ replay: "deduplicated" }, /\{idempotencyKey\}.*remembersForMs/],
    [{ secretHeaders: { Authorization: "STILLHOLDS_TARGET_A" } }, "set twice"],
    [{ aws: { ...s3.aws, secretAccessKey: "STILLHOLDS_ADMIN_KEY" } }, "STILLHOLDS_TARGET_"],
    [request({ headers: {} }), "can protect no fact"],
    [request({ headers: { "If-Match": "{effect.etag}" } }), "could send *"],
    [request({ headers: { Authorization: "Bearer abc" } }), "use secretHeaders"],
    [request({ headers: { Host: "other.example" } }), "cannot be set"],
    [request({ query: { v: "{effect.v}{token}" } }), "separator"],
    [request({ query: { v: "{token},{effect.v}" } }), "cannot hold a part of the effect"],
    [request({ text: "<a>{effect.a}</a>" }), "one blank alone"],
    [request({ text: "{{effect.content}}" }), "Write {effect.content}"],
    [request({ query: { "tag[{effect.name}]": "1" } }), "only values are filled in"],
    [request({ json: {} }), "one of json"],
    [answers({ refused: [503] }), "5xx"],
    [answers({ refused: [302] }), "does not say"],
    [answers({ refused: [412] }), "two meanings"],
    [answers({ committed: [409] }), "cannot mean committed"],
  ])("refuses %j", (changes, message) => {
    expect(() => validate(adapterInput, { ...s3, ...changes })).toThrow(message);
  });

  test.each([
    ["s3", "*"],
    ["s3", '"a", "b"'],
    ["s3", 'W/"a"'],
    ["gitea", "main"],
    ["kubernetes", "00"],
  ])("the %s recipe sends no token %s, which could match any version", (name, token) => {
    const adapter = { name, ...withDefaults(validate(adapterInput, recipe(name, API))) };
    const effect = { key: 1, number: 1, name: 1, content: "", replicas: 1 };
    const { operation, targets } = adapter;
    const use = { lineage: "l", target: fillUrl(targets[0], effect), operation, effect };
    expect(() => offerPrecondition({ token }, adapter, use)).toThrow("precondition.token");
  });
});

test("a request keeps JSON types, escapes texts, and takes no line break into a header", () => {
  const effect = { n: 1, note: '"}, {token}', tags: ["a"] };
  const fill = (request, values) =>
    fillRequest({ method: "PUT", ...request }, `${API}/?a=1`, { effect, token: "7&x", ...values });
  const json = { n: "{effect.n}", say: "{{{effect.note}}}", all: ["{effect.tags}", null] };
  const filled = fill({ json, query: { cas: "{token}" } });
  expect(JSON.parse(filled.body)).toEqual({ n: 1, say: `{${effect.note}}`, all: [["a"], null] });
  expect(filled.url).toBe(`${API}/?a=1&cas=7%26x`);
  expect(() => fill({ form: { a: "{effect.tags}" } })).toThrow("effect.tags is not a text");
  expect(() => fill({ headers: { A: "{effect}" } }, { effect: "a\r\nB: c" })).toThrow(
    "one short line",
  );
});

test.each([
  ['{"ok":true,"id":"a"}', { outcome: "committed", commitId: "a" }],
  ['{"ok":true,"id":"a/b"}', { commitId: expect.stringMatching(/^sha256:/) }],
  ['{"ok":true,"id":9007199254740993}', { outcome: "indeterminate" }],
  ['{"ok":false}', { outcome: "refused" }],
  ['{"ok":true,"id":"a","old":true}', { outcome: "indeterminate" }],
  [undefined, { outcome: "indeterminate" }],
])("a 200 with the body %s", (body, finding) => {
  const when = (json) => [{ status: 200, json }];
  const terms = {
    committed: when({ "/ok": true }),
    refused: when({ "/ok": false }),
    moved: when({ "/old": true }),
    commitId: "/id",
  };
  expect(readOrdinaryAnswer(terms, {}, { status: 200, body }, [])).toMatchObject(finding);
});
