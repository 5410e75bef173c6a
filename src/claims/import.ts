import { canonicalJson } from "#core/digest.ts";
import { parseJson } from "#core/json.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { draftRecord, firstCheck, insert, taken } from "./add.ts";
import { type LookOptions, withContext } from "./context.ts";
import { ClaimError, messageOf } from "./errors.ts";
import type { ClaimReport } from "./evaluate.ts";
import { parseClaim } from "./input.ts";
import { isFinal } from "./state.ts";
import type { ClaimRecord } from "./store/record.ts";
import { byId, readStoreIfAny } from "./store/store.ts";
import { decodeLines } from "./text.ts";

export interface ImportReport {
  claims: ClaimReport[];
  /** Claims that the store already had. They keep their pins and their state. */
  skipped: number;
}

/** What a claim says and watches, whenever it was pinned. */
export function gist({ text, while: predicates, source }: ClaimRecord): string {
  const watched = predicates.map((predicate) => ({ ...predicate, pin: undefined }));
  return canonicalJson([text, watched, source?.path ?? source?.label ?? null]);
}

function located(place: string, error: unknown): ClaimError {
  const code = error instanceof ClaimError ? error.code : "invalid_claim";
  return new ClaimError(
    code,
    `${place}: ${messageOf(error).replace(/\.$/, "")}. Nothing was imported.`,
  );
}

function parseLines(data: Uint8Array | string): { place: string; value: unknown }[] {
  const text = decodeLines(Buffer.from(data));
  const whole = /^\s*\[/.test(text);
  return (whole ? [text] : text.split("\n")).flatMap((line, index) => {
    const place = whole ? "The file" : `Line ${index + 1}`;
    try {
      if (line.trim() === "") return [];
      const value = parseJson(line.trim());
      return Array.isArray(value) ? numbered(value) : { place, value };
    } catch (error) {
      throw located(place, line.trim() === "{" ? "each claim must be on one line" : error);
    }
  });
}

const numbered = (values: readonly unknown[]) =>
  values.map((value, index) => ({ place: `Claim ${index + 1}`, value }));

/**
 * Adds many claims, all or none, from JSON Lines or a list. What has no pin is pinned now, and a
 * pin that no longer holds gives a stale claim. No command is run.
 *
 * @example await importClaims(await readFile("claims.jsonl"))
 */
export async function importClaims(
  data: Uint8Array | string | readonly unknown[],
  options: LookOptions = {},
): Promise<ImportReport> {
  const lines =
    typeof data === "string" || data instanceof Uint8Array ? parseLines(data) : numbered(data);
  // Only the flag lets an import query a database: a variable set for checks does not.
  const look = { ...options, allowCommands: false, allowSql: options.allowSql ?? false };
  return withContext(look, async (context) => {
    const stored = readStoreIfAny(context.root);
    const drafts = await inPool(lines, CLAIM_LIMITS.localChecks, async ({ place, value }) => {
      try {
        const input = parseClaim(value);
        return { named: input.id !== undefined, record: await draftRecord(input, context), place };
      } catch (error) {
        throw located(place, error);
      }
    });
    const ids = byId(stored);
    const present = new Set(stored.filter(({ state }) => !isFinal(state)).map(gist));
    const fresh: ClaimRecord[] = [];
    for (const { named, record, place } of drafts) {
      const holder = ids.get(record.id);
      if (holder && gist(holder) !== gist(record)) throw located(place, taken(record.id));
      if (named ? holder : present.has(gist(record))) continue;
      ids.set(record.id, record);
      fresh.push(record);
    }
    const checked = await firstCheck(fresh, stored, context);
    await insert(
      context.root,
      checked.map(({ record }) => record),
    );
    return { claims: checked.map(({ report }) => report), skipped: drafts.length - fresh.length };
  });
}
