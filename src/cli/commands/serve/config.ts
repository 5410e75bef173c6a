import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "smol-toml";
import * as z from "zod";

const database = z.object({
  binding: z.string(),
  database_name: z.string(),
  migrations_dir: z.string(),
});

/** The parts of wrangler.toml that a local run needs. */
const wranglerConfig = z.looseObject({
  name: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()),
  durable_objects: z.object({
    bindings: z.array(z.object({ name: z.string(), class_name: z.string() })),
  }),
  d1_databases: z.tuple([database], database),
  triggers: z.object({ crons: z.array(z.string()) }),
});

export type Config = z.infer<typeof wranglerConfig> & { root: string };

/** Reads the package's own wrangler.toml, wherever the package is installed. */
export function loadConfig(): Config {
  let root = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(root, "wrangler.toml"))) {
    if (root === dirname(root))
      throw new Error("The package has lost its wrangler.toml. Install it again.");
    root = dirname(root);
  }
  const text = readFileSync(join(root, "wrangler.toml"), "utf8").replace(/^\uFEFF/, "");
  return { ...wranglerConfig.parse(parse(text)), root };
}
