import { join } from "node:path";
import { expect } from "vitest";
import { Stillholds } from "#client/index.ts";
import { root, run } from "./cli.ts";
import { ADMIN_KEY } from "./service.ts";

/** Runs a file of examples/ and gives the lines that it printed. */
export async function runExample(name, options, [program, ...flags] = [process.execPath]) {
  const { code, stdout, stderr } = await run(
    program,
    [...flags, join(root, "examples", name)],
    options,
  );
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout.trimEnd().split("\n");
}

/** The same lineage, through a client whose requests pass `intercept(path, send)`. */
export function intercepted(service, lineage, intercept) {
  const client = new Stillholds({
    url: service.url,
    key: ADMIN_KEY,
    retries: 1,
    baseDelayMs: 1,
    timeoutMs: 60_000,
    fetch: (url, init) => intercept(new URL(url).pathname, () => fetch(url, init)),
  });
  return client.lineage(lineage.name);
}

/** An agent's least key. The admin key can approve what it asks for. */
export async function agentKeyOf(service) {
  const scopes = ["read", "observe", "publish", "gate"];
  return (await service.stillholds.keys.create({ name: "agent", scopes })).key;
}

export async function agentOf(service) {
  return new Stillholds({ url: service.url, key: await agentKeyOf(service), timeoutMs: 60_000 });
}

export const cutOff = () => Promise.reject(new TypeError("fetch failed"));

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

export const outcomesIn = async (lineage) =>
  (await all(lineage.leases.list())).map(({ outcome }) => outcome);
