import { expect, test } from "vitest";
import { compileGlob } from "#claims/glob.ts";
import { globMatcher } from "#shared/glob.ts";
import { orHang } from "#test/slow/fuzz/parser.ts";
import { repository } from "#test/support/repository.ts";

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
  ["src/[!_]*.ts", "src/b.ts", "src/_x.ts"],
  ["src/[^_]*.ts", "src/b.ts", "src/_x.ts"],
  ["src/[!_]*.@(js|ts)", "src/b.ts", "src/_x.ts"],
  ["src/[a!].ts", "src/!.ts", "src/b.ts"],
  ["src/[[:digit:]].ts", "src/7.ts", "src/d.ts"],
  ["src/v{1..10}.ts", "src/v10.ts", "src/v11.ts"],
  ["src/v{10..1}.ts", "src/v5.ts", "src/v0.ts"],
  ["log/{01..12}/*", "log/07/a", "log/7/a"],
  ["v{0..20..5}", "v15", "v16"],
  ["v{1..99999}", "v54321", "vx"],
  ["v{a..c}", "vb", "vd"],
  ["{1..12}/{1..31}/*", "12/31/a", "13/1/a"],
  ["app/{[...slug],b}/**", "app/[...slug]/page.ts", "app/c/page.ts"],
  ["app/{[[...slug]],b}/**", "app/b/page.ts", "app/c/page.ts"],
  ["s/{0..f}/**", "s/5/x", "s/g/x"],
  ["v{1..3,7}/**", "v7/x", "v8/x"],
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

test.each(["[[:alpha:][:digit:", "[[:digit:", "[:[_digit:"])(
  "a glob that ends in the open class %s is compiled, and matches only itself",
  (end) => {
    for (const generous of [false, true]) {
      const matches = orHang(() => globMatcher(`src/${end}`, { generous }), 5000);
      expect([matches(`src/${end}`), matches("src/a")]).toEqual([true, false]);
    }
  },
);

test("wildcards and classes match the files that git lists for them", () => {
  const names = ["a", "b", "_", "1", "-", "!", "^", "ab", "b1", ".a"];
  const files = [...names, ...names.map((name) => `dir/${name}`)].sort();
  const repo = repository(Object.fromEntries(files.map((file) => [file, ""])));
  const classes = ["[ab]", "[!a]", "[^a]", "[!a-c]", "[a-]", "[]a]", "[a!]", "[![:digit:]]"];
  for (const piece of ["*", "?", ...classes])
    for (const glob of [piece, `**/${piece}`, `dir/*${piece}`, `*/${piece}?`]) {
      const listed = repo.git("ls-files", `:(glob)${glob}`).split("\n").filter(Boolean);
      expect(files.filter(globMatcher(glob)), glob).toEqual(listed);
    }
});
