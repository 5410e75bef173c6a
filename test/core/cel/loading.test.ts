import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const IMPORT = /^(?:import|export)(?! type)[^;]*? from "([^"]+)";/gm;

/** The packages that loading a source file loads. */
function packagesBehind(entry) {
  const files = new Set([entry]);
  const packages = new Set();
  for (const file of files) {
    for (const [, name] of readFileSync(file, "utf8").matchAll(IMPORT)) {
      if (name.startsWith("#")) files.add(join("src", name.slice(1)));
      else if (name.startsWith(".")) files.add(join(dirname(file), name));
      else packages.add(name);
    }
  }
  return [...packages];
}

test.each([
  ["src/core/narrowing/judge.ts", true],
  ["src/client/index.ts", false],
  ["src/cli/main.ts", false],
  ["src/cli/commands/claims/check.ts", false],
])("whether %s loads the CEL library: %s", (entry, loads) => {
  expect(packagesBehind(entry).includes("@marcbachmann/cel-js")).toBe(loads);
});
