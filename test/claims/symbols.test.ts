import { describe, expect, test } from "vitest";
import { evaluatePredicates, pinPredicates } from "#claims/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { checkout, repository } from "#test/support/repository.ts";

async function verdict(file, symbol, before, after, type = "symbol_unchanged") {
  const folder = checkout(tempFolder());
  folder.write({ [file]: before });
  const pinned = await pinPredicates([{ type, path: file, symbol }], folder);
  folder.write({ [file]: after });
  return (await evaluatePredicates([pinned], folder))[0].result;
}

describe("comments, layout and neighbours do not count", () => {
  test.each([
    [
      "a.ts",
      "f",
      "export function f(a: string) { return g(a, 'x') }",
      '// why\r\nconst n = 1;\r\nexport function f(\r\n  a: string,\r\n) {\r\n  /* é */ return (g(a, "x"));\r\n}',
    ],
    [
      "a.ts",
      "S.run",
      "class S { run() { go() } other() {} }",
      "class S {\n  other() { more(); }\n  /** Doc. */\n  run() {\n    go();\n  }\n}",
    ],
    ["a.ts", "T", "type T = A | B", "type T =\n  | A\n  | B;"],
    [
      "a.tsx",
      "A",
      "const A = () => <p>a <i /></p>",
      'const A = () => <p>\n a{" "}\n {/* why */}\n <i /></p>',
    ],
    ["a.ts", "f", "const f = x => x, n = 1", "const f = (x) => x, n = 2;"],
    ["a.ts", "T", "type T = { a: 1, b: 2 }", "type T = {\n  a: 1;\n  b: 2;\n};"],
    [
      "a.jsx",
      "App",
      "const App = () => <p>a b <i /></p>",
      "const App = () => (\n  <p>\n    a b <i />\n  </p>\n);",
    ],
    [
      "a.cjs",
      "f",
      "exports.f = function () { a() }",
      "exports.g = 1;\nexports.f = function () {\n  a();\n};",
    ],
    [
      "a.py",
      "S.run",
      "class S:\n  def run(self, a):\n    return g(a, 'x')\n",
      'class S:\n    n = 1\n\n    def run(\n        self,\n        a,\n    ):\n        # why\n        return g(a, \\\n "x")\n',
    ],
    [
      "a.go",
      "S.Run",
      "package a\nfunc (s *S[T]) Run() { a(); b(1) }",
      "package a\n\nfunc Run() {}\n\n// Run runs.\nfunc (s *S[T]) Run() {\n\ta()\n\tb(\n\t\t1,\n\t)\n}\n",
    ],
    [
      "a.rs",
      "S::run",
      "impl<T> S<T> { fn run(&self) { a(1) } }",
      "impl<T> S<T> {\n    fn new() {}\n    /// Doc.\n    fn run(&self) {\n        a(\n1,\n) // why\n    }\n}",
    ],
    ["a.ts", "o", "const o = { 'a': 0xFF, b: b }", "const o = { a: 0xff, b };"],
    [
      "a.ts",
      "signIn",
      "export const { signIn } = auth()",
      "export const { signIn, signOut } = auth()",
    ],
    ["a.ts", "f", "function f() { a() }", "function f() { a() }\nfunction g() { b(1 2) }"],
    ["a.py", "f", "def f() -> (Box[int]): pass\n", "def f() -> Box[int]: pass\n"],
    ["a.py", "f", "def f(a: (A[b] | c.D | None)): pass\n", "def f(a: A[b] | c.D | None): pass\n"],
    ["a.py", "C", "class C(Base[A, B,]): pass\n", "class C(Base[A, B]): pass\n"],
    ["a.py", "C", "class C(): pass\n", "class C: pass\n"],
    [
      "a.py",
      "f",
      "def f():\n  for (a, b) in c: return (a, b,)\n",
      "def f():\n  for a, b in c: return a, b\n",
    ],
    [
      "a.py",
      "f",
      "def f():\n  from a import (b, c,)\n  with (b as d, c as e,): pass\n",
      "def f():\n  from a import b, c\n  with b as d, c as e: pass\n",
    ],
    [
      "a.py",
      "f",
      "def f():\n  '''A.  \n  B.\n  '''\n  g(u'it\\'s ' 'so', 0XFF, 1.)\n",
      'def f():\n    """A.\n    B."""\n    g("it\'s so", 0xFF, 1.0)\n',
    ],
    ["a.rs", "f", "fn f() { a(|e| { go(e) }) }", "fn f() { a(|e| go(e)) }"],
    ["a.rs", "f", "fn f() { assert!(a(|e| { go(e) }),); }", "fn f() { assert!(a(|e| go(e))); }"],
    [
      "a.rs",
      "f",
      "fn f() { match a { | A | B => { b() } C => { return; } } }",
      "fn f() { match a { A | B => b(), C => return, } }",
    ],
    [
      "a.rs",
      "f",
      'fn f() { a("one \\\n     two"); m!(x => "a \\\n b") }',
      'fn f() { a("one two"); m!(x => "a b") }',
    ],
  ])("%s#%s (case %#)", async (...args) => {
    expect(await verdict(...args)).toBe("PASS");
  });
});

describe("meaning does", () => {
  test.each([
    ["a.ts", "f", "function f() { return a < b }", "function f() { return a <= b }"],
    ["a.ts", "f", "function f() { return 'a b' }", "function f() { return 'a  b' }"],
    ["a.ts", "f", "function f() { return '// a' }", "function f() { return '// b' }"],
    ["a.ts", "f", "function f() { return a }", "function f() { return\n a }"],
    ["a.ts", "f", "function f() { return (a + b) * c }", "function f() { return a + b * c }"],
    ["a.ts", "f", "function f() { return [a,,] }", "function f() { return [a,] }"],
    ["a.ts", "f", "function f() { for (a;;) {} }", "function f() { for (;;a) {} }"],
    ["a.ts", "f", "const f = () => `a\\n b`", "const f = () => `a\\n  b`"],
    ["a.tsx", "A", "const A = () => <p>{a} {b}</p>", "const A = () => <p>{a}{b}</p>"],
    ["a.tsx", "A", "const A = () => <p>yes</p>", "const A = () => <p>no</p>"],
    ["a.ts", "f", "const f = () => (a?.b).c", "const f = () => a?.b.c"],
    ["a.ts", "f", "export function f() {}", "function f() {}"],
    [
      "a.ts",
      "f",
      "function f(a: 1): void;\nfunction f(a) {}",
      "function f(a: 2): void;\nfunction f(a) {}",
    ],
    ["a.ts", "S.run", "class S { @admin run() {} }", "class S { run() {} }"],
    ["a.ts", "run", "class S { run() {} }", "class Other { run() {} }"],
    ["a.js", "default", "export default function () { a() }", "export default function () { b() }"],
    ["a.js", "f", "function f() {}", "// function f() {}\nfunction g() { function f() {} }"],
    ["a.py", "f", "def f():\n  if a:\n    b()\n  c()\n", "def f():\n  if a:\n    b()\n    c()\n"],
    ["a.py", "f", "@login_required\ndef f(): pass\n", "def f(): pass\n"],
    ["a.py", "f", "def f(): return 'a\\nb'\n", "def f(): return 'a\\nc'\n"],
    ["a.py", "f", "def f(): return f'{a:>3}'\n", "def f(): return f'{a:>4}'\n"],
    ["a.py", "f", "def f(): return (a,)\n", "def f(): return (a)\n"],
    ["a.py", "f", "def f(): return a[b,]\n", "def f(): return a[b]\n"],
    ["a.py", "f", "def f():\n  for a, in b: pass\n", "def f():\n  for a in b: pass\n"],
    [
      "a.go",
      "F",
      "package a\nfunc F() string { return `a` }",
      "package a\nfunc F() string { return `b` }",
    ],
    ["a.go", "B", "package a\nconst (\nA = iota\nB\n)", "package a\nconst (\nA = iota\nC\nB\n)"],
    ["a.rs", "f", "fn f() -> T { a() }", "fn f() -> T { a(); }"],
    ["a.rs", "f", "#[cfg(unix)]\nfn f() {}", "#[cfg(windows)]\nfn f() {}"],
    ["a.rs", "f", 'fn f() { r#"a"#; }', 'fn f() { r#"b"#; }'],
    ["a.rs", "f", "fn f() { m!(a + b) }", "fn f() { m!(a - b) }"],
    [
      "a.rs",
      "f",
      "macro_rules! f { ($($a:expr),*) => {} }",
      "macro_rules! f { ($($a:expr);*) => {} }",
    ],
    ["a.ts", "a", "const { a } = b", "const { c: a } = b"],
    ["a.ts", "r", "const { a, ...r } = b", "const { c, ...r } = b"],
    ["a.ts", "a", "const a = 0", "let a = 0"],
    ["a.ts", "a", "const a = 0", "const a = ''"],
    ["a.ts", "o", "const o = { a: 1 }", "const o = { [a]: 1 }"],
    ["a.ts", "E.B", "enum E { A, B }", "enum E { C, A, B }"],
    ["a.py", "f", "def f() -> Box[int]: pass\n", "def f() -> Box[int,]: pass\n"],
    ["a.py", "f", "def f() -> (A | B)[c]: pass\n", "def f() -> A | B[c]: pass\n"],
    ["a.py", "f", "def f(): return b'a'\n", "def f(): return 'a'\n"],
    ["a.py", "f", "def f(): return r'\\n'\n", "def f(): return '\\n'\n"],
    ["a.py", "f", "def f(): return 1.0\n", "def f(): return 1\n"],
    ["a.py", "f", "def f():\n  'One.'\n", "def f():\n  'Two.'\n"],
    ["a.rs", "f", "fn f() { a(|e| { go(e); }) }", "fn f() { a(|e| go(e)) }"],
    ["a.rs", "f", 'fn f() { a("one\\\\\n two") }', 'fn f() { a("one\\\\two") }'],
    ["a.rs", "f", "fn f(a: (T,)) {}", "fn f(a: (T)) {}"],
  ])("%s#%s: %j", async (...args) => {
    expect(await verdict(...args)).toBe("FAIL");
  });
});

test.each([
  ["an edit", "def f(): return 2\n", "PASS"],
  ["a rename", "def g(): return 1\n", "FAIL"],
  ["a deleted file", null, "FAIL"],
  ["a syntax error that may hide it", "def (((f: return 1\n", "UNKNOWN"],
  ["a merge conflict", "<<<<<<< a\ndef f(): return 1\n=======\n>>>>>>> b\n", "UNKNOWN"],
])("symbol_exists after %s", async (_, after, result) => {
  expect(await verdict("a.py", "f", "def f(): return 1\n", after, "symbol_exists")).toBe(result);
});

test.each([
  ["a.tsx", "A", "const A = () => <a href='?a=1&b'>Tea & Biscuits OLD</a>"],
  ["a.ts", "K", 'export type * as K from "./OLD"'],
  ["a.ts", "b", 'export { a as b } from "./OLD" with { type: "json" }'],
  ["a.ts", "signIn", "export const { handlers: { GET }, signIn = OLD } = auth()"],
  ["a.ts", "I", "interface I<in out T> { get a(): typeof import('x', { with: {} }); b: OLD }"],
  [
    "a.ts",
    "C",
    "export @d class C<const T> { static accessor a = <T>OLD; m(@i() p) { await using x = p } }",
  ],
  [
    "a.mts",
    "f",
    'import defer * as m from "m"\nconst f = (m.g<OLD>) satisfies abstract new () => void',
  ],
  ["a.d.ts", "N.M.v", "export namespace N.M { const v: OLD }"],
  ["a.js", "f", "// @flow\nfunction f(a: ?{| b: OLD |}) {}"],
  ["a.cjs", "run", "if (done) return\nmodule.exports = { run() { with (OLD) { 010 } } }"],
])("%s#%s pins, and a change or a removal is noticed", async (file, symbol, code) => {
  const after = (text) => verdict(file, symbol, code, text);
  expect(await after(`// Why.\n${code}\nconst other = 1\n`)).toBe("PASS");
  expect(await after(code.replace("OLD", "NEW"))).toBe("FAIL");
  expect(await after('export type * as Other from "./other"')).toBe("FAIL");
});

test("a syntax error inside the symbol is doubt", async () => {
  expect(await verdict("a.ts", "f", "function f() { a() }", "function f() { a(1 2) }")).toBe(
    "UNKNOWN",
  );
});

test("the built command line finds its grammars, and explains a name that it cannot pin", async () => {
  const repo = repository({
    "a.ts": "class A { run() {} #key = 1 }\nclass B { run() {} }",
    "a.rb": "def run; end",
  });
  const add = (evidence) =>
    repo.cli(["add", "t", "--while", "symbol_unchanged", "--evidence", evidence]);
  expect((await add("a.ts#A.#key")).code).toBe(0);
  expect(await add("a.ts#run")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("A.run, B.run"),
  });
  expect((await add("a.ts#walk")).stderr).toContain("defines no symbol walk");
  expect((await add("a.rb#run")).stderr).toContain("is not TypeScript");
});
