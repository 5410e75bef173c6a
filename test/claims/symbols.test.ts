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
