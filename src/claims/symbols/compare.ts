import type { Context } from "../context.ts";
import type { Origin } from "../files.ts";
import { cachePer } from "../memo.ts";
import { fail, pass, unknown, type Verdict } from "../verdict.ts";
import { type Method, NEWEST_METHOD, unparsed } from "./declarations.ts";
import { type Outline, outlineOf, parseOutline } from "./outline.ts";

export interface Pinned {
  path: string;
  symbol: string;
  /** Without a digest, the symbol only has to exist. */
  pin: Origin & { digest?: string | undefined; method?: Method | undefined };
}

function judge({ path, symbol }: Pinned, outline: Outline | undefined, digest?: string): Verdict {
  if (!outline) return fail(`${path} no longer exists`, [path]);
  const found = outline.symbols.get(symbol);
  if (!found && outline.broken) return unknown(unparsed(path));
  if (!found) return fail(`${path} no longer defines ${symbol}`, [path]);
  if (digest === undefined) return pass();
  if (found.broken) return unknown(unparsed(`${symbol} in ${path}`));
  return found.digest === digest ? pass() : fail(`${symbol} changed in ${path}`, [path]);
}

const pinnedFiles = cachePer<Promise<Outline[]>>();

/** An older pin's digest by the newest method, if this clone still has the code that was pinned. */
async function translate({ path, symbol, pin }: Pinned, context: Context) {
  const { commit, method = 1 } = pin;
  if (!commit) return undefined;
  const [older, newer] = await pinnedFiles(context.git, `${method} ${commit} ${path}`, async () => {
    const bytes = (await context.git.object(`${commit}:${path}`))?.bytes;
    if (!bytes) return [];
    return Promise.all([parseOutline(path, bytes, method), parseOutline(path, bytes)]);
  }).catch(() => []);
  const isPinnedCode = older?.symbols.get(symbol)?.digest === pin.digest;
  return isPinnedCode ? newer?.symbols.get(symbol)?.digest : undefined;
}

/**
 * Judges a symbol by the method that pinned it. An older method takes some formatting for a change
 * and cannot read some valid code, so where it does not pass, the newest one has the last word.
 */
export async function compareSymbol(pinned: Pinned, context: Context): Promise<Verdict> {
  const { path, symbol, pin } = pinned;
  const { method = 1, digest } = pin;
  const files = await context.files();
  const verdict = judge(pinned, await outlineOf(files, path, pin, method), digest);
  if (method === NEWEST_METHOD || verdict.result === "PASS") return verdict;
  const outline = await outlineOf(files, path, pin);
  const translated = digest && (await translate(pinned, context));
  if (translated || !digest) return judge(pinned, outline, translated);
  const removed = outline && !outline.broken && !outline.symbols.has(symbol);
  return removed && verdict.result === "UNKNOWN" ? judge(pinned, outline) : verdict;
}
