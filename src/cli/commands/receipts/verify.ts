import { readFile, stat } from "node:fs/promises";
import type { Command } from "commander";
import { fieldsOf } from "#claims/text.ts";
import { canonicalJson } from "#core/digest.ts";
import type { Attested } from "#core/fencing/attestation.ts";
import { describeAttested } from "#core/fencing/describe-attested.ts";
import type { DescribedCommit, Statement } from "#core/fencing/receipt.ts";
import {
  type KeySet,
  keySet,
  type Verdict,
  verifyAttestation,
  verifyReceipt,
} from "#core/fencing/signature.ts";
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

/** What differs between checking a receipt and checking an attestation. */
interface Kind<Said> {
  noun: "receipt" | "attestation";
  withArticle: string;
  verify(jws: string, keys: KeySet, expected: object): Promise<Verdict<Said, string>>;
  headline: string;
  facts(statement: Said): Record<string, string>;
}

const RECEIPT: Kind<Statement> = {
  noun: "receipt",
  withArticle: "a receipt",
  verify: verifyReceipt,
  headline: "Valid receipt.",
  facts: ({ protects }) => ({ protected: protects.map(factLabel).join(", ") || "no facts" }),
};

const ATTESTATION: Kind<Attested> = {
  noun: "attestation",
  withArticle: "an attestation",
  verify: verifyAttestation,
  headline: "Valid attestation. It is not a receipt: the commit was not fenced.",
  facts(statement) {
    const { enforced, gateChecked } = describeAttested(statement, factLabel);
    return { enforced, "gate only": gateChecked, because: statement.notFenced.join(", ") };
  },
};

export const verifyCommand = (command: Command): void => define(command, RECEIPT);
export const verifyAttestationCommand = (command: Command): void => define(command, ATTESTATION);

function define<Said extends DescribedCommit>(command: Command, kind: Kind<Said>): void {
  command
    .arguments("<file>")
    .description(`Check ${kind.withArticle} offline, against public keys that you saved`)
    .option("--keys <file>", "the keys to trust (default: the file in STILLHOLDS_RECEIPT_KEYS)")
    .option("--effect <file>", "also check that it is for the effect in this JSON file")
    .addOption(jsonOption())
    .action((file: string, options: Options) => check(kind, file, options));
}

export const verify = (file: string, options: Options): Promise<void> =>
  check(RECEIPT, file, options);

async function check<Said extends DescribedCommit>(
  kind: Kind<Said>,
  file: string,
  options: Options,
): Promise<void> {
  const keysFile = options.keys ?? process.env.STILLHOLDS_RECEIPT_KEYS;
  if (!keysFile) throw new UsageError(`Say which public keys to trust with --keys. ${SAVE_KEYS}`);
  const keys = keySet.safeParse(jsonOf(await readText(keysFile), keysFile)).data;
  if (!keys) throw new UsageError(`${keysFile} is not a set of Ed25519 public keys. ${SAVE_KEYS}`);
  const { jws, statement } = unwrap(kind, file, await readText(file));
  const expected = options.effect && {
    effect: jsonOf(await readText(options.effect), options.effect),
  };

  let verdict = await kind.verify(jws, keys, expected || {});
  if (verdict.valid && statement !== undefined) {
    if (canonicalJson(statement) !== canonicalJson(verdict.statement)) {
      const detail = `The readable statement in the file is not the one that was signed. Check the JWS alone, or fetch the ${kind.noun} again.`;
      verdict = { valid: false, code: "statement_altered", detail };
    }
  }
  process.exitCode = verdict.valid ? EXIT.ok : EXIT.failed;
  show(options, verdict, () => render(kind, verdict), 0);
}

/** Takes a bare JWS, or the JSON that a route or the SDK gave. One of the other kind is taken too, to be called not valid. */
function unwrap<Said>(
  { noun, withArticle }: Kind<Said>,
  file: string,
  text: string,
): { jws: string; statement?: unknown } {
  const bare = text.replace(/\s+/g, "");
  if (/^[\w-]+\.[\w-]*\.[\w-]*$/.test(bare)) return { jws: bare };
  const json = /^[{"]/.test(bare) ? jsonOf(text, file) : undefined;
  const outer = fieldsOf(json);
  const inner = outer[noun] ?? outer.receipt ?? outer.attestation ?? json;
  const jws = fieldsOf(inner).jws ?? inner;
  if (typeof jws === "string") return { jws, statement: fieldsOf(inner).statement };
  throw new UsageError(
    `${file} is neither a bare JWS nor JSON with ${withArticle} in it. Fetch one with: stillholds ${noun} get`,
  );
}

function render<Said extends DescribedCommit>(
  kind: Kind<Said>,
  verdict: Verdict<Said, string>,
): Line[] {
  if (!verdict.valid) return [`NOT VALID (${verdict.code}). ${verdict.detail}`];
  const { statement, keyId, keyRetiredAt } = verdict;
  const { artifact, witness } = statement;
  const rows = {
    effect: `${statement.operation} on ${statement.target}`,
    digest: statement.effectDigest,
    commit: `${statement.commitId}, recorded ${statement.recordedAt}`,
    attempt: statement.attemptId,
    ...(statement.approval && {
      approved: `by ${statement.approval.approvedBy.map(({ name }) => name).join(", ")}`,
    }),
    artifact: `${artifact.id} revision ${artifact.revision} in ${statement.lineage}`,
    ...kind.facts(statement),
    witness: `${witness.kind === "key" ? `key ${witness.keyId}` : "the service"}, as adapter ${statement.adapter}`,
    key: keyRetiredAt ? `${keyId}, retired ${keyRetiredAt}` : keyId,
  };
  return [kind.headline, ...labelled(Object.entries(rows))];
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
