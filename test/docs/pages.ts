import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "#test/support/cli.ts";

export const read = (path) => readFileSync(join(root, path), "utf8");
export const docs = readdirSync(join(root, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
export const pages = ["README.md", ...docs];
/** A page without its code blocks. */
export const prose = (page) => read(page).replace(/^```.*?^```/gms, "");
