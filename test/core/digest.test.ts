import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { versionOf } from "#client/reading.ts";
import { canonicalJson, digest, effectDigest } from "#core/digest.ts";
import { assertJson, parseJson } from "#core/json.ts";
import { publicData } from "#test/support/needs.ts";
import vectors from "../../docs/digest-vectors.json";

test.each(vectors)("the published vector for $domain $json holds", (vector) => {
  const value = parseJson(vector.json);
  expect(canonicalJson(value)).toBe(vector.canonical);
  expect(vector.domain === "effect" ? effectDigest(value) : digest(vector.domain, value)).toBe(
    vector.digest,
  );
  expect(vector.version).toBe(vector.domain === "value" ? versionOf({ value }) : undefined);
});

const jcs = publicData("jcs");

test.skipIf(!jcs)("canonical JSON matches RFC 8785's own test pairs", () => {
  const names = readdirSync(join(jcs, "input"));
  expect(names).toHaveLength(6);
  for (const name of names) {
    const value = parseJson(readFileSync(join(jcs, "input", name), "utf8"));
    expect(Buffer.from(canonicalJson(value)), name).toEqual(
      readFileSync(join(jcs, "output", name)),
    );
  }
});

describe("JSON that two parsers could read differently", () => {
  test.each([
    '{"a":{"b":1,"b":1}}',
    '{"a\\\\":1,"a\\u005c":2}',
    '{"\\udc00":1}',
    '["\\ud83d x"]',
    "-9007199254740993",
    "9007199254740993.0",
    "[100000000000000000000]",
    "-1e400",
  ])("%s is refused", (text) => {
    expect(() => JSON.parse(text)).not.toThrow();
    expect(() => parseJson(text)).toThrow();
  });

  test.each([
    '[{"a":1},{"a":2}]',
    '{"a":"a","b":{"a":"b"},"c":["c","c"]}',
    '{"a":"\\"a\\":9007199254740993"}',
    '"\\ud83d\\ude00 \\\\ud83d"',
    "[9007199254740992,-9007199254740992,1e20,0.12345678901234567890]",
  ])("%s is not", (text) => {
    expect(parseJson(text)).toEqual(JSON.parse(text));
  });

  test("the message for malformed text does not quote it", () => {
    expect(() => parseJson('{"token": secret}')).toThrow(/^not valid JSON/);
  });
});

test("values that JSON.stringify would change without a word are refused", () => {
  const loop = {};
  loop.self = loop;
  for (const value of [
    Number.NaN,
    [undefined],
    { a: new Map() },
    { a: () => 1 },
    1n,
    new Uint8Array(1),
    loop,
  ]) {
    expect(() => assertJson(value)).toThrow();
  }
  expect(() => assertJson({ absent: undefined, at: new Date(0) })).not.toThrow();
});
