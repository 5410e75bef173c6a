import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import * as claims from "stillholds/claims";
import { fetchPage } from "./shop.mjs";

const FILES = {
  "AGENTS.md": "Tokens are checked in `auth.ts`.\n",
  "auth.ts": "export function verify(token: string) {\n  return token.length > 0;\n}\n",
  "limits.txt": "100\n",
  "package.json": '{ "scripts": { "test": "node --test" } }\n',
  "requirements.txt": "httpx==0.28.1\n",
};
const url = "https://shop.example/terms";
const PREDICATES = {
  git_paths_unchanged: { paths: ["*.ts"] },
  git_commit_reachable: { commit: "HEAD", ref: "main" },
  file_checksum: { path: "auth.ts" },
  file_exists: { path: "auth.ts" },
  file_absent: { path: "legacy.ts" },
  url_etag: { url },
  url_last_modified: { url },
  url_content: { url, selector: "main" },
  url_exists: { url },
  dependency_version: { package: "httpx" },
  dependency_exists: { package: "httpx" },
  expires_at: { at: "9999-01-01" },
  superseded_by: { path: "auth-v2.ts" },
  command_exit_code: { command: ["git", "--version"] },
  symbol_exists: { path: "auth.ts", symbol: "verify" },
  symbol_unchanged: { path: "auth.ts", symbol: "verify" },
  script_exists: { name: "test" },
  // Pinned here, so that neither this script nor the test needs a database.
  sql_result: { query: "select 1", pin: { digest: `sha256:${"0".repeat(64)}`, rows: 1 } },
};

/** Makes a repository with a claim for each predicate and state. Resolves to what a check says. */
export async function makeClaimStore(cwd) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd, env });
  function commit(files) {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    git("add", "--all");
    git("commit", "--message", "change");
  }
  mkdirSync(cwd);
  git("init", "--template=", "--initial-branch=main");
  commit(FILES);

  const options = { cwd, fetch: fetchPage, allowCommands: true, allowSql: false };
  const claim = (id, more) => ({ id, text: `The claim ${id}`, ...more });
  const on = (type, fields) => ({ while: [{ type, ...fields }] });
  const exists = on("file_exists", PREDICATES.file_exists);
  const drafts = claims.listPredicates().map(({ type }) => {
    if (PREDICATES[type]) return claim(type, on(type, PREDICATES[type]));
    throw new Error(`Add an example of ${type} to scripts/upgrade/claim-store.mjs.`);
  });
  drafts.push(
    claim("quoted", { ...exists, source: "AGENTS.md:1", confidence: 0.9 }),
    claim("dependent", { dependsOn: ["symbol_unchanged"] }),
    claim("stale", on("git_paths_unchanged", { paths: ["limits.txt"] })),
    claim("stale-dependent", { dependsOn: ["stale"] }),
    claim("invalidated", exists),
    claim("superseded", exists),
  );
  await claims.importClaims(drafts, options);
  await claims.invalidateClaim("invalidated", options);
  await claims.supersedeClaim("superseded", "quoted", options);
  commit({ "limits.txt": "50\n" });
  await claims.checkClaims(options);
  // With the evidence back as it was, only the record says that the claim went stale.
  commit({ "limits.txt": FILES["limits.txt"] });
  const report = await claims.checkClaims({ ...options, write: false });
  return Object.fromEntries(report.claims.map(({ id, state }) => [id, state]));
}
