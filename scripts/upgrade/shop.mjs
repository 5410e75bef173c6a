// What the kept data is about. The upgrade test builds the same things from here with later code.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MemorySaver } from "@langchain/langgraph";
import { createFencedGraph } from "stillholds/langgraph";
import { root } from "../run.mjs";
import { filesIn } from "./archive.mjs";

/** The receipts' signing key is derived from it. */
export const ADMIN_KEY = "admin-key-for-upgrade-fixtures";
export const ACTION = {
  effect: { amount: 25 },
  target: "https://shop.example/refund",
  operation: "refund",
};
export const PRECONDITION = { adapter: "shop", token: '"1"' };
export const THREAD = { configurable: { thread_id: "order-42" } };

/** Stands in for the web, for claims on URLs. */
export const fetchPage = async () =>
  new Response("<main>Refunds take 30 days.</main>", {
    headers: {
      "content-type": "text/html",
      etag: '"1"',
      "last-modified": "Wed, 01 Jan 2020 00:00:00 GMT",
    },
  });

/** The graph whose checkpoint is kept. `fetch` reaches its target. */
export const refundGraph = (stillholds, checkpointer, fetch) =>
  createFencedGraph({
    stillholds,
    checkpointer,
    effect: () => ACTION,
    precondition: () => PRECONDITION,
    reread: () => ({ token: PRECONDITION.token }),
    authority: "shop",
    ttlMs: 600_000,
    secret: "seal-for-upgrade-fixtures",
    via: { urls: [ACTION.target], timeoutMs: 30_000, fetch },
  });

export const saveCheckpoints = ({ storage, writes }) =>
  JSON.stringify({ storage, writes }, (_, value) =>
    value instanceof Uint8Array ? { $text: new TextDecoder().decode(value) } : value,
  );

export const loadCheckpoints = (text) =>
  Object.assign(
    new MemorySaver(),
    JSON.parse(text, (_, value) => (value?.$text ? new TextEncoder().encode(value.$text) : value)),
  );

/** The SHA-256 of each migration, by its path below migrations/. */
export function migrationHashes() {
  const folder = join(root, "migrations");
  const hash = (name) =>
    createHash("sha256")
      .update(readFileSync(join(folder, name)))
      .digest("hex");
  const names = filesIn(folder).filter((name) => name.endsWith(".sql"));
  return Object.fromEntries(names.map((name) => [name, hash(name)]));
}
