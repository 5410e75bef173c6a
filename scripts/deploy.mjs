// Takes a Cloudflare account from nothing to running, and is safe to run again: npm run deploy
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "smol-toml";
import {
  bindingsOf,
  findOrCreateDatabases,
  parseDatabaseCount,
  placeOf,
} from "./deploy-database.mjs";
import { missingSecrets } from "./deploy-secrets.mjs";
import { DeployError, wrangler } from "./deploy-wrangler.mjs";
import { root, run } from "./run.mjs";

const USAGE =
  "Usage: npm run deploy -- [--history-databases N] [--dry-run] [--skip-build] [--config wrangler.toml]";

function readOptions() {
  const flag = { type: "boolean" };
  const text = { type: "string" };
  const options = { "history-databases": text, "dry-run": flag, "skip-build": flag, config: text };
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    throw new DeployError(`${error.message}\n${USAGE}`);
  }
}

function readConfig(path) {
  try {
    return parse(readFileSync(path, "utf8").replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new DeployError(`Cannot read ${path} as TOML in UTF-8: ${error.message}`);
  }
}

async function deploy() {
  const options = readOptions();
  const path = resolve(options.config ?? join(root, "wrangler.toml"));
  const config = readConfig(path);
  const place = placeOf(config);
  // npm keeps a flag for itself if the -- before it is left out.
  const count = parseDatabaseCount(
    options["history-databases"] ?? process.env.npm_config_history_databases,
  );
  const isDryRun = options["dry-run"] || process.env.npm_config_dry_run === "true";
  if (!options["skip-build"]) run("npm", ["run", "build", "--", "--no-dts", "--log-level=warn"]);

  const folder = dirname(path);
  const scratch = join(folder, ".wrangler");
  // Migrations need the databases' ids. They go into a copy, beside the original so that paths hold.
  const completed = join(folder, "wrangler.deploy.json");
  const secretsFile = join(scratch, "deploy-secrets.json");
  // Workers Builds deploys under the name that was chosen with the button.
  const name = process.env.WRANGLER_CI_OVERRIDE_NAME || config.name;
  mkdirSync(scratch, { recursive: true });
  try {
    const listed = config.d1_databases;
    const databases = isDryRun
      ? bindingsOf(listed, count ?? listed.length)
      : await findOrCreateDatabases(listed, count, place, path);
    writeFileSync(completed, JSON.stringify({ ...config, name, d1_databases: databases }));
    if (isDryRun) {
      await wrangler(["deploy", "--dry-run", "--config", completed], { shown: true });
      return;
    }
    const { secrets, note } = await missingSecrets(completed, join(scratch, `${name}.admin-key`));
    writeFileSync(secretsFile, JSON.stringify(secrets), { mode: 0o600 });

    // Migrations come first, so that new code never meets old tables.
    for (const { binding } of databases) {
      const migrate = ["d1", "migrations", "apply", binding, "--remote"];
      await wrangler([...migrate, "--config", completed], { shown: true });
    }
    const withSecrets = Object.keys(secrets).length > 0 ? ["--secrets-file", secretsFile] : [];
    await wrangler(["deploy", ...withSecrets, "--config", completed], { shown: true });
    console.log(`\n${note}\nSet STILLHOLDS_URL and STILLHOLDS_KEY, then run: stillholds doctor`);
  } finally {
    for (const file of [completed, secretsFile]) rmSync(file, { force: true });
  }
}

try {
  await deploy();
} catch (error) {
  if (!(error instanceof DeployError)) throw error;
  console.error(`deploy: ${error.message}`);
  process.exitCode = 1;
}
