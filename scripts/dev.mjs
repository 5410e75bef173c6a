// `wrangler dev` on a migrated local database, with an admin key kept in .dev.vars.
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import "./ready.mjs";
import { root, run, toolEnv } from "./run.mjs";

const secrets = join(root, ".dev.vars");
if (
  !existsSync(secrets) ||
  !/^\uFEFF?STILLHOLDS_ADMIN_KEY\s*=\s*"?[^\s"]/m.test(readFileSync(secrets, "utf8"))
) {
  appendFileSync(secrets, `\nSTILLHOLDS_ADMIN_KEY=shk_dev_${randomBytes(24).toString("hex")}\n`, {
    mode: 0o600,
  });
}
console.error("The admin key is in .dev.vars.");
// With CI set, wrangler applies migrations without asking.
run("wrangler", ["d1", "migrations", "apply", "DB", "--local"], {
  env: { ...toolEnv, CI: "true" },
});
run("wrangler", ["dev", "--ip=127.0.0.1", "--test-scheduled", ...process.argv.slice(2)]);
