import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("only databases.ts reads a D1 binding", () => {
  const naming = ["src", "durable-objects"]
    .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /\.tsx?$/.test(file))
    .filter((file) => {
      const code = readFileSync(file, "utf8");
      const declaration = file === "src/platform/env.ts" ? "DB: D1Database;" : "";
      return /\b(DB|D1Database)\b/.test(code.replace(declaration, ""));
    });
  expect(naming).toEqual(["src/platform/databases.ts"]);
});
