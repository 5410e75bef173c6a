import { readFile, stat } from "node:fs/promises";
import { printable } from "#claims/errors.ts";
import { canonicalJson } from "#core/digest.ts";
import { keySet, type Verification, verifyReceipt } from "#core/fencing/signature.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import { EXIT, UsageError } from "../../io/errors.ts";

interface Options {
  keys?: string;
  effect?: string;
  json?: boolean;
}

const SAVE_KEYS = "Save them from a service that you trust: stillholds receipt keys > keys.json";

export async function run(file: string, options: Options): Promise<void> {
  const keysFile = options.keys ?? process.env.STILLHOLDS_RECEIPT_KEYS;
  if (!keysFile) throw new UsageError(`Say which public keys to trust with --keys. ${SAVE_KEYS}`);
  const keys = keySet.safeParse(readJson(keysFile, await readText(keysFile))).data;
  if (!keys) throw new UsageError(`${keysFile} is not a set of Ed25519 public keys. ${SAVE_KEYS}`);
  const { jws, statement } = unwrap(file, await readText(file));
  const expected = options.effect && {
    effect: readJson(options.effect, await readText(options.effect)),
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
  console.log(options.json ? JSON.stringify(verdict) : render(verdict));
}

/** Takes a bare JWS, or the JSON that the receipt route, `execute` or the SDK gave. */
function unwrap(file: string, text: string): { jws: string; statement?: unknown } {
  const bare = text.replace(/\s+/g, "");
  if (/^[\w-]+\.[\w-]*\.[\w-]*$/.test(bare)) return { jws: bare };
  const json = /^[{"]/.test(bare) ? readJson(file, text) : undefined;
  const inner = member(json, "receipt") ?? json;
  const jws = member(inner, "jws") ?? inner;
  if (typeof jws === "string") return { jws, statement: member(inner, "statement") };
  throw new UsageError(
    `${file} is neither a bare JWS nor JSON with a receipt in it. Fetch one with: stillholds receipt get`,
  );
}

function member(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

function render(verdict: Verification): string {
  if (!verdict.valid) return `NOT VALID (${verdict.code}). ${verdict.detail}`;
  const { statement, keyId, keyRetiredAt } = verdict;
  const { artifact, witness } = statement;
  const facts = statement.protects.map(({ source, key }) => (source ? `${source}/${key}` : key));
  const rows = {
    effect: `${statement.operation} on ${statement.target}`,
    digest: statement.effectDigest,
    commit: `${statement.commitId}, recorded ${statement.recordedAt}`,
    attempt: statement.attemptId,
    artifact: `${artifact.id} revision ${artifact.revision} in ${statement.lineage}`,
    protected: facts.join(", ") || "no facts",
    witness: `${witness.kind === "key" ? `key ${witness.keyId}` : "the service"}, as adapter ${statement.adapter}`,
    key: keyRetiredAt ? `${keyId}, retired ${keyRetiredAt}` : keyId,
  };
  const lines = Object.entries(rows).map(
    ([name, value]) => `  ${name.padEnd(10)}${printable(value)}`,
  );
  return ["Valid receipt.", ...lines].join("\n");
}

function readJson(file: string, text: string) {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new UsageError(`${file}: ${printable(error.message)}.`);
  }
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
