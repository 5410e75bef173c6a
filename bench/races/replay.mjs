// Plays recorded runs through the real proxy, and slips each change in before each write.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { HARMFUL, HARMLESS, sceneOf } from "./changes.mjs";

const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));
export const AIRLINE_CONFIG = pathOf("../../examples/airline/proxy.yaml");
const keyOf = (call) => JSON.stringify([call.tool, call.arguments]);

/**
 * @param tools For each tool of the server, whether it writes.
 * @param proxy Its arguments and environment. Without it, the server is called directly.
 * @returns One entry for each call, and one for each race.
 */
export async function replay({ calls }, tools, proxy) {
  const folder = mkdtempSync(join(tmpdir(), "stillholds-races-"));
  const [statePath, logPath] = [join(folder, "state.json"), join(folder, "calls")];
  const stage = (state) => {
    writeFileSync(statePath, JSON.stringify({ tools, ...state }));
    writeFileSync(logPath, "");
  };
  stage({});
  const server = [pathOf("server.mjs"), statePath, logPath];
  const args = proxy
    ? [pathOf("../../dist/cli.js"), "proxy", ...proxy.args, "--", process.execPath, ...server]
    : server;
  const client = new Client({ name: "races", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: proxy?.env,
      stderr: "ignore",
    }),
  );

  async function attempt(call, state) {
    stage({ output: call.output, ...state });
    const started = performance.now();
    await client.callTool({ name: call.tool, arguments: call.arguments });
    const ms = performance.now() - started;
    const received = readFileSync(logPath, "utf8").split("\n").slice(0, -1);
    return { ms, forwarded: received.includes(call.tool), serverCalls: received.length };
  }

  const played = [];
  const races = [];
  const reads = {};
  try {
    await client.listTools();
    for (const call of calls) {
      const succeeds = call.write && !call.output.startsWith("Error");
      if (!call.write) reads[keyOf(call)] = call.output;
      // In a race the server changes nothing, so each one starts from the same state.
      for (const { raced, ...race } of succeeds && proxy ? racesBefore(call, reads) : [])
        races.push({ ...race, tool: call.tool, ...(await attempt(call, { reads: raced })) });
      const changes = Object.fromEntries(
        Object.entries(call.changes ?? {}).map(([index, output]) => [keyOf(calls[index]), output]),
      );
      played.push({ write: call.write, succeeds, ...(await attempt(call, { reads, changes })) });
      Object.assign(reads, changes);
    }
  } finally {
    await client.close();
    rmSync(folder, { recursive: true });
  }
  return { played, races };
}

function racesBefore(write, reads) {
  const parsed = () =>
    Object.entries(reads).map(([key, text]) => {
      const [tool, args] = JSON.parse(key);
      return { key, tool, args, value: text.startsWith("Error") ? text : JSON.parse(text) };
    });
  return Object.entries({ ...HARMFUL, ...HARMLESS }).flatMap(([name, change]) => {
    const all = parsed();
    change(sceneOf(all, write));
    if (JSON.stringify(all) === JSON.stringify(parsed())) return [];
    const texts = all.map(({ key, value }) => [
      key,
      typeof value === "string" ? value : JSON.stringify(value),
    ]);
    return { name, harmful: name in HARMFUL, raced: Object.fromEntries(texts) };
  });
}
