import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { validate } from "#core/validate.ts";
import { configSchema } from "#proxy/config/schema.ts";
import { starterFor } from "#proxy/config/starter.ts";
import { Tools } from "#proxy/config/tools.ts";
import { groundsOf } from "#proxy/writes/grounds.ts";
import { root } from "#test/support/cli.ts";

const TOOLS = [
  { name: "get_order", readOnly: true, args: ["id"] },
  { name: "search", readOnly: true, args: ["query"] },
  { name: "refund", readOnly: false, args: ["id", "cents"] },
];
const configOf = (yaml) => validate(configSchema, parse(yaml, { merge: true }));

test("the published schema is the one that the proxy checks", () => {
  const published = JSON.parse(readFileSync(join(root, "docs/proxy.schema.json"), "utf8"));
  expect(published).toEqual(z.toJSONSchema(configSchema, { io: "input" }));
});

test.each([
  ["writes: { refund: { restOn: [] } }", "writes.refund.restOn: is not a known field"],
  ["writes: { refund: { approval: effect.cents > } }", "at character"],
  [
    "writes: { refund: { restsOn: [{ read: x, match: value.id == 1 }] } }",
    "it may use effect, args, seen",
  ],
  ["writes: { refund: { restsOn: [{ read: x, fields: [balance] }] } }", "must be a JSON Pointer"],
  ["writes: { refund: { onceKey: 'refund:{id}' } }", "is not {effect.PATH}"],
])("%s is refused", (yaml, message) => {
  expect(() => configOf(yaml)).toThrow(message);
});

test.each([
  ["reads: { get_ordr: }", 'reads: the server has no tool "get_ordr"'],
  ["reads: { ref*: }", 'reads: the server has no read "ref*"'],
  ["writes: { refnd: }", 'no tool "refnd"'],
  ["{ reads: { refund: }, writes: { refund: } }", 'no write "refund"'],
  ["writes: { refund: { touches: [get] } }", 'writes.refund.touches: the server has no tool "get"'],
  ["writes: { refund: { restsOn: [{ read: refund }] } }", 'no read "refund"'],
  [
    "writes: { refund: { restsOn: [{ read: get_order, match: args.order == effect.id }] } }",
    'get_order has no argument "order"',
  ],
  ["writes: { refund: { onceKey: 'r:{effect.order}' } }", 'refund has no argument "order"'],
  [
    "{ reads: { search: { ignore: true } }, writes: { refund: { restsOn: [{ read: search }] } } }",
    "is ignored",
  ],
])("%s does not fit the server", (yaml, message) => {
  expect(new Tools(TOOLS, configOf(yaml)).mistakes()).toEqual([expect.stringContaining(message)]);
});

test("a name overrides the server's hint, and a pattern does not", () => {
  const reads = (yaml) => TOOLS.map(({ name }) => new Tools(TOOLS, configOf(yaml)).isRead(name));
  expect(reads("{ reads: { refund: }, writes: { search: } }")).toEqual([true, false, true]);
  expect(reads("{ reads: { '*': }, writes: { '*': } }")).toEqual([true, true, false]);
});

test("the starter fits its server as it is, and with its suggestions taken up", () => {
  const tools = [...TOOLS, { name: "odd\nreads: {}", readOnly: false, args: ["a b"] }];
  const starter = starterFor(tools);
  const takenUp = configOf(starter.replace(/^ {4}# /gm, "    "));
  expect(takenUp.writes.refund.restsOn).toEqual([
    { read: "get_order", match: "args.id == effect.id" },
  ]);
  for (const config of [configOf(starter), takenUp])
    expect(new Tools(tools, config).mistakes()).toEqual([]);
});

test("GitHub's configuration ties a merge to the pull request that was read", () => {
  const { writes } = configOf(readFileSync(join(root, "examples/github/proxy.yaml"), "utf8"));
  const read = (pullNumber) => ({
    name: "pull_request_read",
    args: { owner: "Acme", repo: "shop", pullNumber },
    value: {},
  });
  const merge = (...reads) =>
    groundsOf(writes.merge_pull_request, { owner: "acme", repo: "shop", pullNumber: 7 }, reads);
  expect(merge(read(6), read(7))).toMatchObject({ grounds: [{ read: read(7) }], unread: [] });
  expect(merge(read(6)).unread).toHaveLength(1);
  expect(groundsOf(writes.issue_write, { owner: "acme", repo: "shop" }, [read(7)]).grounds).toEqual(
    [],
  );
});
