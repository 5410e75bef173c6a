import type { Mention } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import { definitionIn, isSource } from "../repository/words.ts";
import { type Fault, removed } from "./kind.ts";

/** A rule may have been wrong from its first day, so this many of the latest versions are read too. */
const LATEST = 50;

/** The body of a Go or Rust struct, unless it takes fields from another type. */
function closedStruct(path: string, text: string, owner: string): string | undefined {
  if (!/\.(go|rs)$/.test(path)) return undefined;
  const start = `^(?:type ${owner} struct|(?:pub\\S* )?struct ${owner}(?:<.*>)?) \\{\\r?$`;
  const body = new RegExp(`${start}([^]*?)^\\}`, "m").exec(text)?.[1];
  const borrows = path.endsWith(".go")
    ? /^\s*\*?[\w.]+(\[.*\])?\s*(`|\/\/|$)/m.test(body ?? "")
    : /\bDeref\b|\bflatten\b/.test(text);
  return borrows ? undefined : body;
}

/** A member with an ordinary name, such as `Config.retries`, is looked for beside its owner. */
export async function judgeMember(
  owner: string,
  word: string,
  mention: Mention,
  repository: Repository,
): Promise<Fault | undefined> {
  const { code, past } = repository;
  const withWord = new Set(await code.filesWith(word));
  const withOwner = await code.filesWith(owner);
  if (withOwner.some((path) => withWord.has(path))) return undefined;
  const sources = withOwner.filter(isSource).sort();
  const texts = await Promise.all(sources.map((path) => repository.text(path)));
  const defines = (text: string, name: string) =>
    text.includes(name) && definitionIn(text.split("\n"), name) >= 0;
  for (const [at, path] of sources.entries()) {
    const text = texts[at] ?? "";
    if (!defines(text, owner)) continue;
    const changes = await past.changesTo(path);
    let candidates = changes.slice(0, LATEST);
    if (changes.length > LATEST) {
      for (const then of await past.versionsAt(await past.writtenAt(mention), [path])) {
        if (defines(await past.text(then.before), word)) candidates = changes;
      }
    }
    for (const change of candidates) {
      const old = await past.text(change.before);
      if (!defines(old, word)) continue;
      // If the word lives on elsewhere, the owner may inherit it. A closed struct cannot.
      const lostField =
        closedStruct(path, text, owner) !== undefined &&
        defines(closedStruct(path, old, owner) ?? "", word);
      return removed(change, `removed it from ${path}`, withWord.size === 0 || lostField);
    }
  }
  return undefined;
}
