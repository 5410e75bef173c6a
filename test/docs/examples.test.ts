import { describe, expect, test } from "vitest";
import { pages, read } from "./pages.ts";
import { markedBlocks, runPage } from "./run-page.ts";

const runnable = pages.filter((page) => markedBlocks(read(page)).length > 0);

test.each(runnable)("%s prints what it shows", async (page) => {
  expect(await runPage(read(page))).toEqual([]);
});

test("the tutorial runs every block but the one that installs", () => {
  const tutorial = read("docs/tutorial.md");
  expect(markedBlocks(tutorial)).toHaveLength(tutorial.match(/^```$/gm).length - 1);
});

test("the README's example prints what its comments say", async () => {
  const [, example] = /```js\n(.*?)```/s.exec(read("README.md"));
  const lastLine = example.trimEnd().split("\n// ").at(-1);
  const page = `~~~js file=refund.mjs\n${example}~~~\n~~~console run service\n$ node refund.mjs\napproved\n${lastLine}\n~~~`;
  expect(await runPage(page)).toEqual([]);
});

describe("the runner", () => {
  const block = (info, ...lines) => [`\`\`\`${info}`, ...lines, "```\n"].join("\n");
  const session = (...lines) => block("console run", ...lines);

  test("keeps files, variables and the exit status from block to block", async () => {
    const page =
      block("text file=notes/a.txt", "it's $HOME") +
      session("$ name=a", "$ echo id 123 \\", "  end", "id … end") +
      block("sh", "exit 1") +
      session("$ cat notes/$name.txt; false", "it's $HOME", "$ echo $?", "1");
    expect(await runPage(page)).toEqual([]);
  });

  test.each([
    ["other output", ["$ echo one", "two"]],
    ["output that is left out", ["$ echo one >&2"]],
    ["a wildcard over two lines", ["$ printf 'a\\nb'", "…"]],
    ["a failure that is not shown", ["$ false"]],
    ["a shell that ends early", ["$ exit 0"]],
  ])("reports %s", async (_, lines) => {
    expect(await runPage(session(...lines))).toHaveLength(1);
  });

  test("refuses a mistyped mark, which would leave a block untested", () => {
    expect(() => markedBlocks(block("console rnu", "$ true"))).toThrow("not a mark");
  });
});
