import { bug } from "./bug.mjs";

const inProxy = (rule, name, file, find, put) =>
  bug(`proxy ${rule}`, name, `src/proxy/${file}`, find, put, { needs: ["proxy"] });

/** The MCP proxy. */
export const PROXY = [
  inProxy(
    "stale write",
    "rest a write on reads answered after it arrived",
    "writes/writer.ts",
    "groundsOf(settings, effect, reads,",
    "groundsOf(settings, effect, session.memory.all(),",
  ),
  inProxy(
    "stale write",
    "take an earlier change for the agent's own",
    "reads/own-changes.ts",
    "withOwnChanges(seen, was, now)",
    "now",
  ),
  inProxy(
    "stale write",
    "take no answer for no change",
    "writes/judgement.ts",
    "if (value === undefined) findings.unanswered.push(ground.read);",
    "",
  ),
  inProxy(
    "stale write",
    "trust reads from before a slow gate",
    "writes/judgement.ts",
    "performance.now() - readAt > gateMs",
    "false",
  ),
  inProxy(
    "stale write",
    "forget reads at a restart",
    "reads/memory.ts",
    "journal?.load() ?? []",
    "[]",
  ),
  inProxy(
    "cancelled",
    "leave a cancellation to the server",
    "relay.ts",
    "this.#open.get(params.requestId)?.cancel()",
    "void 0",
  ),
  inProxy(
    "false alarm",
    "keep own changes from the writes that wait",
    "writes/writer.ts",
    "[...memory.all(), ...waiting]",
    "memory.all()",
  ),
];
