import { readFile, stat } from "node:fs/promises";
import type { Command } from "commander";
import { fieldsOf } from "#claims/text.ts";
import { canonicalJson } from "#core/digest.ts";
import { keySet, type Verification, verifyReceipt } from "#core/fencing/signature.ts";
import { LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import { factLabel, jsonOf } from "../../io/arguments.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { jsonOption } from "../../io/options.ts";
import { type Line, labelled, show } from "../../io/output.ts";

interface Options {
  keys?: string;
  effect?: string;
  json?: boolean;
}

const SAVE_KEYS = "Save them from a service that you trust: stillholds receipt keys > keys.json";

export function verifyCommand(command: Command): void {
  command
    .arguments("<file>")
    .description("Check a receipt offline, against public keys that you saved")
    .option("--keys <file>", "the keys to trust (default: the file in STILLHOLDS_RECEIPT_KEYS)")
    .option("--effect <file>", "also check that the receipt is for the effect in this JSON file")
    .addOption(jsonOption())
    .action(verify);
}

export async function verify(file: string, options: Options): Promise<void> {
  const keysFile = options.keys ?? process.env.STILLHOLDS_RECEIPT_KEYS;
  if (!keysFile) throw new UsageError(`Say which public keys to trust with --keys. ${SAVE_KEYS}`);
  const keys = keySet.safeParse(jsonOf(await readText(keysFile), keysFile)).data;
  if (!keys) throw new UsageError(`${keysFile} is not a set of Ed25519 public keys. ${SAVE_KEYS}`);
  const { jws, statement } = unwrap(file, await readText(file));
  const expected = options.effect && {
    effect: jsonOf(await readText(options.effect), options.effect),
  };

  let verdict = await verifyReceipt(jws, keys, expected || {});
  if (verdict.valid && statement !== undefined) {
    if (canonicalJson(statement) !== canonicalJson(verdict.statement)) {
      const detail =
        "The readable statement in the file is not the one that was signed. Check the JWS alone, or fetch the receipt again.";
      verdict = { valid: false, code: "statement_altered", detail };
    }
  }
  process.exitCode = verdict.valid ? EXIT.ok : EXIT.failed;
  show(options, verdict, () => render(verdict), 0);
}

/** Takes a bare JWS, or the JSON that the receipt route, `execute` or the SDK gave. */
function unwrap(file: string, text: string): { jws: string; statement?: unknown } {
  const bare = text.replace(/\s+/g, "");
  if (/^[\w-]+\.[\w-]*\.[\w-]*$/.test(bare)) return { jws: bare };
  const json = /^[{"]/.test(bare) ? jsonOf(text, file) : undefined;
  const inner = fieldsOf(json).receipt ?? json;
  const jws = fieldsOf(inner).jws ?? inner;
  if (typeof jws === "string") return { jws, statement: fieldsOf(inner).statement };
  throw new UsageError(
    `${file} is neither a bare JWS nor JSON with a receipt in it. Fetch one with: stillholds receipt get`,
  );
}

function render(verdict: Verification): Line[] {
  if (!verdict.valid) return [`NOT VALID (${verdict.code}). ${verdict.detail}`];
  const { statement, keyId, keyRetiredAt } = verdict;
  const { artifact, witness } = statement;
  const facts = statement.protects.map(factLabel);
  const rows = {
    effect: `${statement.operation} on ${statement.target}`,
    digest: statement.effectDigest,
    commit: `${statement.commitId}, recorded ${statement.recordedAt}`,
    attempt: statement.attemptId,
    ...(statement.approval && {
      approved: `by ${statement.approval.approvedBy.map(({ name }) => name).join(", ")}`,
    }),
    artifact: `${artifact.id} revision ${artifact.revision} in ${statement.lineage}`,
    protected: facts.join(", ") || "no facts",
    witness: `${witness.kind === "key" ? `key ${witness.keyId}` : "the service"}, as adapter ${statement.adapter}`,
    key: keyRetiredAt ? `${keyId}, retired ${keyRetiredAt}` : keyId,
  };
  return ["Valid receipt.", ...labelled(Object.entries(rows))];
}

async function readText(file: string): Promise<string> {
  const unreadable = (error: NodeJS.ErrnoException): never => {
    throw new UsageError(`Cannot read ${file} (${error.code}). Check the path.`);
  };
  if ((await stat(file).catch(unreadable)).size > 4 * LIMITS.bodyBytes) {
    throw new UsageError(`${file} is too large to be a receipt, an effect or a set of keys.`);
  }
  return decodeText(await readFile(file).catch(unreadable));
}
