import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("only databases.ts reads a D1 binding", () => {
  const naming = ["src", "durable-objects"]
    .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /\.tsx?$/.test(file))
    .filter((file) => {
      const code = readFileSync(file, "utf8");
      const declarations = file === "src/platform/env.ts" ? /^.*: D1Database\b.*$/gm : "";
      return /\b(DB|DB_\w*|D1Database)\b/.test(code.replace(declarations, ""));
    });
  expect(naming).toEqual(["src/platform/databases.ts"]);
});
