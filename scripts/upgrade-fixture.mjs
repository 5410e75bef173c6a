// Keeps what this version writes, for later versions to open: npm run upgrade-fixture
// Run it for each release, and never again once that release is out.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { root } from "./run.mjs";
import { pack } from "./upgrade/archive.mjs";
import { makeClaimStore } from "./upgrade/claim-store.mjs";
import { makeDataFolder } from "./upgrade/data-folder.mjs";
import { migrationHashes } from "./upgrade/shop.mjs";

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const kept = join(root, "test/fixtures/upgrade", version);
const work = mkdtempSync(join(tmpdir(), "stillholds-upgrade-"));
const keep = (name, value) =>
  writeFileSync(join(kept, name), `${JSON.stringify(value, null, 2)}\n`);

try {
  const { expected, receipt, signingKeys, checkpoints } = await makeDataFolder(join(work, "data"));
  const claims = await makeClaimStore(join(work, "repository"));
  mkdirSync(kept, { recursive: true });
  pack(join(work, "data"), join(kept, "data.json.br"));
  pack(join(work, "repository"), join(kept, "repository.json.br"));
  keep("expected.json", { ...expected, claims });
  keep("receipt.json", receipt);
  keep("signing-keys.json", signingKeys);
  keep("migrations.json", migrationHashes());
  writeFileSync(join(kept, "langgraph.json"), `${checkpoints}\n`);
  console.log(`Wrote ${relative(root, kept)}`);
} finally {
  rmSync(work, { recursive: true, force: true, maxRetries: 5 });
}
