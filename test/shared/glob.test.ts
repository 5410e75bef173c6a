import { expect, test } from "vitest";
import { compileGlob } from "#claims/glob.ts";
import { globMatcher } from "#shared/glob.ts";
import { orHang } from "#test/slow/fuzz/parser.ts";

test.for([
  ["app/(auth)/**/*.[jt]s", "app/(auth)/login/page.ts", "app/(shop)/login/page.ts"],
  ["app/(auth)/*.ts", "app/(auth)/page.ts", "app/auth/page.ts"],
  ["app/(shop)/[id]/*.ts", "app/(shop)/[id]/page.ts", "app/(shop)/new/page.ts"],
  ["app/(auth)/*.@(js|ts)", "app/(auth)/page.ts", "app/(auth)/page.css"],
  ["app/[id]/*.@(js|ts)", "app/[id]/page.js", "app/[id]/page.css"],
  ["app/\\[id\\]/*.ts", "app/[id]/page.ts", "app/i/page.ts"],
  ["src/(a|b)/index.ts", "src/b/index.ts", "src/c/index.ts"],
  ["src/!(old)/index.ts", "src/new/index.ts", "src/old/index.ts"],
  ["**/@(a|b).ts", "src/.hidden/a.ts", "src/c.ts"],
  ["c++/a|b/*.h", "c++/a|b/x.h", "c/x.h"],
  ["docs/*(1).md", "docs/copy(1).md", "docs/copy.txt"],
])("%s matches %s and not %s, in a claim and for a watcher", ([glob, inside, outside]) => {
  const claim = compileGlob(glob);
  for (const matches of [claim.test, globMatcher(glob, { generous: true })]) {
    expect([inside, outside].filter((path) => matches(path))).toEqual([inside]);
  }
  // Claims narrow their search by these before they match.
  expect(inside.startsWith(claim.prefix) && inside.startsWith(claim.base)).toBe(true);
  expect(inside.endsWith(claim.name ?? "")).toBe(true);
});

test.for([
  ["src/*", "src/deep/file.ts"],
  ["!docs/*", "src/a.ts"],
])("%s matches %s only for a watcher", ([glob, path]) => {
  expect(globMatcher(glob)(path)).toBe(false);
  expect(globMatcher(glob, { generous: true })(path)).toBe(true);
});

test.each([2, 3, 4, 7])("a glob that ends in %i backslashes is compiled, and matches", (count) => {
  const end = "\\".repeat(count);
  for (const generous of [false, true]) {
    const matches = orHang(() => globMatcher(`app/*/a${end}`, { generous }), 5000);
    expect([matches(`app/shop/a${end}`), matches("app/shop/a")]).toEqual([true, false]);
  }
});
