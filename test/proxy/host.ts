import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { cliPath, root } from "#test/support/cli.ts";

export const SDK_SERVER = [process.execPath, join(root, "test/proxy/sdk-server.mjs")];
export const FILESYSTEM = [
  process.execPath,
  join(root, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
];

/** The official client, connected to the built `stillholds proxy`. */
export async function hostOf(args, env, { options = {}, prepare = () => {} } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cliPath, "proxy", ...args],
    env,
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: "host", version: "1" }, options);
  prepare(client);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return {
    client,
    pid: transport.pid,
    stderr: () => stderr,
    call: (name, args = {}) => client.callTool({ name, arguments: args }),
  };
}
