import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { compileGlob } from "#claims/glob.ts";
import { requirements } from "#claims/lockfiles/requirements.ts";
import { path } from "#claims/predicates/fields.ts";
import { definesScript } from "#claims/scripts/index.ts";
import { Unreadable } from "#core/unreadable.ts";
import { keyProblem, matcherFor } from "#objects/source/kinds/github/paths.ts";
import { withoutBacktracking } from "#shared/bounded-match.ts";
import { parseDocument } from "#shared/url-check/document.ts";
import { selectText } from "#shared/url-check/html-text.ts";
import { parseYaml } from "#shared/url-check/yaml-document.ts";
import { orHang } from "./parser.ts";
import { patience, runs } from "./runs.ts";

const MILLION = 1_000_000;
const NAME = "a".repeat(255);
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");
const laughs = (refer) =>
  `l0: &l0 {a: 1}\n${lines(40, (at) => `l${at + 1}: &l${at + 1} ${refer(`*l${at}`)}`)}`;

const inKey = (glob, file) => keyProblem(`paths:${glob}`) ?? matcherFor(`paths:${glob}`)(file);
const inClaim = (glob, file) => path.safeParse(glob).success && compileGlob(glob).test(file);

/** Inputs within every limit that take a careless parser from many minutes to for ever. */
const TRAPS = {
  "stars in a claim's glob": () => inClaim(`${"*a".repeat(8)}b`, NAME),
  "globstars in a claim's glob": () => inClaim(`${"**/a/".repeat(8)}b`, "a/".repeat(200)),
  "braces in a claim's glob": () => inClaim(`${`{${"a,".repeat(40)}a}`.repeat(8)}b`, NAME),
  "stars in a key's glob": () => inKey(`${"*a".repeat(12)}b`, NAME),
  "braces in a key's glob": () => inKey(`${"{a,a}".repeat(60)}b`, NAME),
  "repeated groups in a key's glob": () => inKey("(a|a)+b", NAME),
  "optional groups in a key's glob": () => inKey(`${"?(a)".repeat(60)}b`, NAME),
  "JSON with a string that never ends": () =>
    parseDocument(`[${"1".repeat(16)},"${'\\"'.repeat(MILLION)}`, "application/json"),
  "JSON with a long string of escapes": () =>
    parseDocument(`[${"1".repeat(16)},"${"\\n".repeat(5 * MILLION)}"]`, "application/json"),
  "YAML aliases that double": () => parseYaml(laughs((alias) => `[${alias}, ${alias}]`)),
  "YAML merges that double": () => parseYaml(laughs((alias) => `{<<: [${alias}, ${alias}]}`)),
  "YAML keys that double": () =>
    parseYaml(`${laughs((alias) => `[${alias}, ${alias}]`)}\n*l40 : 1`),
  "YAML with many aliases": () => parseYaml(`- &a 1\n${lines(100_000, () => "- *a")}`),
  "YAML nested deeply": () => parseYaml("[".repeat(100_000)),
  "HTML tags that never close": () => selectText("<b>".repeat(MILLION), "b", false),
  "HTML with many siblings": () => selectText("<br>".repeat(200_000), "br:nth-child(2)", false),
  "a selector of many ancestors": () => selectText("<b>".repeat(60), `i${" b".repeat(30)}`, false),
  "a requirement with a run of spaces": () => requirements.parse(`a${" ".repeat(MILLION)}b`),
  "a makefile with a run of spaces": () =>
    definesScript("Makefile", Buffer.from(`a${" ".repeat(MILLION)}b`), "test"),
};

test.for(Object.keys(TRAPS))("%s: an answer or a refusal comes", async (name) => {
  const attempt = async () => orHang(TRAPS[name]);
  await attempt().catch((error) => expect(error).toBeInstanceOf(Unreadable));
});

test("the guard ends a pattern that backtracks", () => {
  expect(() => orHang(() => /^(a|a)*b/.test(NAME), 50)).toThrow(/timed out/);
});

test("matching without backtracking gives the engine's own answers", patience, () => {
  const joined = (...parts) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 6 }).map((all) => all.join(""));
  const syntax = ["*", "*", "**/", "/**", "?", "[ab]", "[^a]", "{a,b*}", "{1..3}", "{2}", "\\["];
  const groups = ["(a|b)", "@(a|.)", "?(a)", "!(b)", ..."!()[]{}|+$^"];
  const glob = joined(...syntax, ...syntax, ...groups, ..."aab/.");
  const files = fc.array(joined(..."aaabb//.2(\n"), { minLength: 20, maxLength: 20 });
  let matched = 0;
  const property = fc.property(glob, files, (glob, files) => {
    const expression = picomatch.makeRe(glob, { dot: true, windows: false, flags: "s" });
    // Unbalanced parentheses, as in `))|(`, can leave a branch that would match in the middle of a path.
    const fromStart = new RegExp(`^(?:${expression.source})`, expression.flags);
    const expected = files.filter((file) => fromStart.test(file));
    matched += expected.length;
    expect(files.filter(withoutBacktracking(expression))).toEqual(expected);
  });
  fc.assert(property, runs(1000));
  expect(matched).toBeGreaterThan(100);
});
