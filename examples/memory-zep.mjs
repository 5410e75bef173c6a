// Keeps a memory out of the prompt once the file that it describes has changed.
// Needs no service. The memories come from a stand-in here: give ZepClient your own key instead.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ZepClient } from "@getzep/zep-cloud";
import { MemoryFilter, zep } from "stillholds/memory";

const edges = ["Requests time out after 30 seconds", "The team prefers small pull requests"].map(
  (fact, index) => ({ uuid: `edge-${index}`, fact }),
);
const client = new ZepClient({
  apiKey: "unused",
  fetcher: async ({ url }) => ({
    ok: true,
    body: url.endsWith("/search") ? { edges } : edges.find(({ uuid }) => url.endsWith(uuid)),
  }),
});

const cwd = mkdtempSync(join(tmpdir(), "stillholds-example-"));
writeFileSync(join(cwd, "config.json"), '{ "timeoutSeconds": 30 }');

const memories = new MemoryFilter(zep(client, { userId: "dev" }), { cwd, unbound: "mark" });
await memories.bind("edge-0", [{ type: "file_checksum", path: "config.json" }]);

async function recall(query) {
  const found = await client.graph.search({ userId: "dev", query });
  const { texts, verdicts } = await memories.filter(found.edges);
  console.log(`Prompt: ${texts.join(" | ")}`);
  for (const { kept, text, reason } of verdicts) {
    if (!kept) console.log(`Left out: ${text} (${reason})`);
  }
}

await recall("timeouts");
writeFileSync(join(cwd, "config.json"), '{ "timeoutSeconds": 5 }');
await recall("timeouts");
rmSync(cwd, { recursive: true });
