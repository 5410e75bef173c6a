// Builds a system prompt from a rules file, leaving out what the code no longer backs.
// Run it after a build: node examples/prompt-assembly.mjs
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addClaim, renderRules } from "stillholds/claims";

const cwd = mkdtempSync(join(tmpdir(), "prompt-assembly-"));
const write = (name, text) => writeFileSync(join(cwd, name), text);
// Nothing is committed in this example, so the work tree is the evidence.
const options = { cwd, includeUncommitted: true };

try {
  execFileSync("git", ["init"], { cwd, stdio: "ignore" });
  write("AGENTS.md", "- Refunds are capped at 100 EUR.\n- Answer in the customer's language.\n");
  write("policy.py", "def refund_cap():\n    return 100\n");

  await addClaim(
    {
      text: "Refunds are capped at 100 EUR",
      source: "AGENTS.md:1",
      while: [{ type: "symbol_unchanged", path: "policy.py", symbol: "refund_cap" }],
    },
    options,
  );
  console.log(`Before:\n${(await renderRules("AGENTS.md", options)).text}`);

  write("policy.py", "def refund_cap():\n    return 50\n");
  const { text, dropped } = await renderRules("AGENTS.md", options);
  console.log(`After the cap changed:\n${text}`);
  for (const claim of dropped) console.log(`Left out "${claim.text}": ${claim.reason}`);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
