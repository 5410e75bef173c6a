// An MCP server that answers from a file, which the benchmark rewrites between calls. It holds
// `reads` by tool and arguments, and for the next write its `output` and the reads that it `changes`.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [statePath, logPath] = process.argv.slice(2);
const load = () => JSON.parse(readFileSync(statePath, "utf8"));

function callTool({ name, arguments: args }) {
  const state = load();
  appendFileSync(logPath, `${name}\n`);
  const isWrite = state.tools[name];
  const text = isWrite ? state.output : state.reads[JSON.stringify([name, args])];
  if (isWrite)
    writeFileSync(
      statePath,
      JSON.stringify({ ...state, reads: { ...state.reads, ...state.changes } }),
    );
  return { content: [{ type: "text", text }], isError: text.startsWith("Error") };
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "airline", version: "1" },
  }),
  "tools/list": () => ({
    tools: Object.entries(load().tools).map(([name, isWrite]) => ({
      name,
      inputSchema: { type: "object" },
      annotations: { readOnlyHint: !isWrite },
    })),
  }),
  "tools/call": callTool,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method](params) }));
}
