import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CODES } from "#core/codes.ts";
import { LIMITS, NARROWING_LIMITS } from "#core/limits.ts";
import { root } from "#test/support/cli.ts";
import { docs, pages, prose, read } from "./pages.ts";

const linksOf = (page) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    path: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each([
  ["# Limits", LIMITS],
  ["Narrow pins", NARROWING_LIMITS],
])("the limits page gives the limits in the code: %s", (title, limits) => {
  const section = read("docs/limits.md")
    .split("\n## ")
    .find((text) => text.startsWith(title));
  const rows = [...section.matchAll(/^\| `(\w+)` \| ([\d,]+) \|/gm)];
  expect(
    Object.fromEntries(rows.map(([, name, figure]) => [name, Number(figure.replaceAll(",", ""))])),
  ).toEqual(limits);
});

test("every code that the service can answer with is documented", () => {
  const text = pages.map(read).join();
  expect(Object.keys(CODES).filter((code) => !text.includes(`\`${code}\``))).toEqual([]);
});

test("every link leads to a file and a heading that exist", () => {
  const anchorsOf = (page) =>
    [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w\- ]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(
        ({ path, anchor }) =>
          !existsSync(join(root, path)) || (anchor && !anchorsOf(path).includes(anchor)),
      )
      .map(({ path, anchor = "" }) => `${page}: ${path}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ path }) => path);
  expect(docs.filter((page) => !linked.includes(page))).toEqual([]);
});
