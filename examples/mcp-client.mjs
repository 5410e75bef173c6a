// Does what an agent's host does: starts `stillholds mcp` in a repository, then calls /mcp on the service.
// Start `stillholds serve`, set STILLHOLDS_KEY, then in a folder with a package.json: node mcp-client.mjs
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Stillholds } from "stillholds";

async function connect(transport) {
  const client = new Client(
    { name: "example", version: "1.0.0" },
    { versionNegotiation: { mode: "auto" } },
  );
  await client.connect(transport);
  return client;
}

const cli = fileURLToPath(new URL("dist/cli.js", import.meta.resolve("stillholds/package.json")));
const local = await connect(
  new StdioClientTransport({ command: process.execPath, args: [cli, "mcp"] }),
);
await local.callTool({
  name: "add_claim",
  arguments: {
    text: "This is an npm package",
    while: [{ type: "file_exists", path: "package.json" }],
  },
});
const { structuredContent: report } = await local.callTool({ name: "check_claims" });
for (const { state, text } of report.claims) console.log(`${state}: ${text}`);
await local.close();

const stillholds = new Stillholds();
const lineage = stillholds.lineage(`release-${crypto.randomUUID()}`);
const reads = lineage.track();
await reads.observe("policy", () => ({ version: "v12", value: { freeze: false } }));
await reads.publish({ id: "plan", kind: "plan", payload: "deploy on Friday" });
await lineage.facts.set("policy", { version: "v13", value: { freeze: true } });

const remote = await connect(
  new StreamableHTTPClientTransport(new URL(`${stillholds.transport.url}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${process.env.STILLHOLDS_KEY}` } },
  }),
);
const { structuredContent: decision } = await remote.callTool({
  name: "gate_effect",
  arguments: {
    lineage: lineage.name,
    artifact: { id: "plan", revision: 1 },
    effect: { build: 42 },
    target: "production",
    operation: "deploy",
  },
});
console.log(decision.allowed ? "Allowed." : `Denied: ${decision.detail}`);
await remote.close();
