import { remember } from "../../memo.ts";
import { folded } from "./spelling.ts";

/** How a file holds a word. In `variant`, the code has it with other capitals or separators. */
export type Sighting = "code" | "variant" | "comment";

/** For each byte: its small letter or digit, JOINER for `_`, LINK for `-` and `.`, or else 0. */
const [JOINER, LINK] = [1, 2];
const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const char = String.fromCharCode(byte);
  if (/[a-z\d]/i.test(char)) return char.toLowerCase().charCodeAt(0);
  return char === "_" ? JOINER : char === "-" || char === "." ? LINK : 0;
});
const FILTER_MASK = 2 ** 16 - 1;
const FACTOR = 31;
const mix = (hash: number, code: number) => (Math.imul(hash, FACTOR) + code) | 0;
const hashOf = (word: string) => Buffer.from(folded(word)).reduce(mix, 0);

const BLOCK_COMMENT = /^[ \t]*(?:\/\*.*?\*\/|<!--.*?-->)|(?:^|:\r?\n)[ \t]+""".*?"""/gms;
/** `#define` and `#[derive]` are code, and so is whatever follows a quote, such as a URL. */
const LINE_COMMENT = /^\s*(\/\/|#+\s|--\s|\*\s)|^[^"'`]*\s(\/\/|#\s|\/\*(?!.*\*\/))/;
const LINE_CHARS = 300;

/** Finds any number of words in a file in one pass over its bytes. */
export class WordFinder {
  /** Counts the wanted words by hash, so that nearly every other word costs one look-up. */
  readonly #filter = new Uint8Array(FILTER_MASK + 1);
  readonly #wanted = new Map<number, string[]>();

  /** Words that some file has as a variant. One such file is enough. */
  readonly #varied = new Set<string>();

  constructor(words: Iterable<string>) {
    for (const word of new Set(words)) {
      const hash = hashOf(word);
      if (hash === 0) continue;
      if (!this.#wanted.has(hash))
        this.#filter[hash & FILTER_MASK] = (this.#filter[hash & FILTER_MASK] ?? 0) + 1;
      remember(this.#wanted, hash, () => []).push(word);
    }
  }

  /** Stops looking for a word. */
  drop(word: string): void {
    const hash = hashOf(word);
    const rest = this.#wanted.get(hash)?.filter((each) => each !== word) ?? [];
    if (rest.length > 0) this.#wanted.set(hash, rest);
    else if (this.#wanted.delete(hash))
      this.#filter[hash & FILTER_MASK] = (this.#filter[hash & FILTER_MASK] ?? 1) - 1;
  }

  get isDone(): boolean {
    return this.#wanted.size === 0;
  }

  /** The wanted words that a file has, each with its strongest sighting. */
  find(bytes: Buffer): Map<string, Sighting> {
    const found = new Map<string, Sighting>();
    const inComment = commentTest(bytes);
    this.#scan(bytes, (hash, start, end) => {
      for (const word of this.#wanted.get(hash) ?? []) {
        if (found.get(word) === "code") continue;
        // Most hits of a word that has a variant are more variants, which their first letter shows.
        const first = bytes[start] ?? 0;
        const differs = CLASSES[first] !== LINK && /^\w/.test(word) && first !== word.charCodeAt(0);
        if (differs && this.#varied.has(word)) continue;
        const seen = bytes.toString("latin1", start, end).replace(/^[-.]+|[-.]+$/g, "");
        const exact = seen === word.replace(/^[-.]+/, "");
        if (!exact && (this.#varied.has(word) || folded(seen) !== folded(word))) continue;
        if (!inComment(start)) {
          found.set(word, exact ? "code" : "variant");
          if (!exact) this.#varied.add(word);
        } else if (exact && !found.has(word)) found.set(word, "comment");
      }
    });
    return found;
  }

  /** Hashes each identifier, and each run of them joined by `-` or `.`, such as a file's name. */
  #scan(bytes: Buffer, hit: (hash: number, start: number, end: number) => void): void {
    const [filter, classes, { length }] = [this.#filter, CLASSES, bytes];
    for (let at = 0; at < length; at++) {
      let code = classes[bytes[at] ?? 0] ?? 0;
      if (code === 0) continue;
      const runStart = at;
      let run = 0;
      for (let partStart = at; ; partStart = ++at) {
        let part = 0;
        for (code = 0; at < length; at++) {
          code = classes[bytes[at] ?? 0] ?? 0;
          if (code > LINK) {
            part = (Math.imul(part, FACTOR) + code) | 0;
            run = (Math.imul(run, FACTOR) + code) | 0;
          } else if (code !== JOINER) break;
        }
        if (part !== 0 && filter[part & FILTER_MASK]) hit(part, partStart, at);
        if (code === LINK) continue;
        if (runStart !== partStart && filter[run & FILTER_MASK]) hit(run, runStart, at);
        break;
      }
    }
  }
}

/** Tells comments by their look, in any language. When in doubt it says code, which is quiet. */
function commentTest(bytes: Buffer): (at: number) => boolean {
  let blocks: [number, number][] | undefined;
  return (at) => {
    const before = bytes.toString("latin1", Math.max(0, at - LINE_CHARS), at);
    if (LINE_COMMENT.test(before.slice(before.lastIndexOf("\n") + 1))) return true;
    const isOpen = (open: string, close: string) =>
      bytes.lastIndexOf(open, at) > bytes.lastIndexOf(close, at);
    // Most words are plainly in no block, which saves finding all the blocks of their file.
    if (
      !blocks &&
      !isOpen("/*", "*/") &&
      !isOpen("<!--", "-->") &&
      bytes.lastIndexOf('"""', at) < 0
    )
      return false;
    blocks ??= [...bytes.toString("latin1").matchAll(BLOCK_COMMENT)].map((match) => [
      match.index,
      match.index + match[0].length,
    ]);
    return blocks.some(([start, end]) => start <= at && at < end);
  };
}

const NOT_TEXT =
  /\.(png|jpe?g|gif|webp|avif|ico|icns|svg|pdf|zip|gz|tgz|xz|bz2|zst|jar|war|wasm|woff2?|ttf|otf|eot|mp[34]|mov|webm|wav|ogg|so|dll|dylib|exe|bin|a|o|class|pyc|db|sqlite3?|parquet|onnx|map|min\.\w+|geojson|csv|tsv|snap|lock|lockb|sum|po|xcstrings)$|(^|\/)(package-lock\.json|pnpm-lock\.yaml|\.stillholds\/.*|min\/.*)$/i;
const PROSE =
  /\.(md|mdc|mdx|markdown|rst|adoc)$|(^|\/)(\.\w*rules|\.goosehints|change(log|s)[^/]*|llms[^/]*\.txt)$/i;

/** Whether a file can define or use a name. Documents only talk about names. */
export const isCode = (path: string): boolean => !NOT_TEXT.test(path) && !PROSE.test(path);

export const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|rake|go|rs|java|kts?|scala|cs|fs|swift|exs?|erl|php|c|cc|cpp|h|hpp|mm?|sh|bash|ps1|lua|zig|dart|vue|svelte|proto|sql)$/;

/** Whether a file is in a programming language, and so can define a symbol. */
export const isSource = (path: string): boolean => SOURCE.test(path);

const KEYWORDS =
  "class|struct|enum|interface|trait|type|typealias|typedef|def|defp|defmacro|defmodule|fn|func|function|fun|const|let|var|val|static|module|mod|record|protocol|actor|object|define|namespace";

/** Takes the place of the name in a line, so that one pattern is compiled for all names. */
const NAME = "Name0f0Interest";
const DEFINITION = new RegExp(
  [
    `\\b(${KEYWORDS})\\*?\\s+(\\([^)]*\\)\\s*|[\\w:]+(\\.|::)|mut\\s+)?${NAME}\\b`,
    // A field or a constant, with its type or value after it.
    `^\\s*((pub(\\(\\w+\\))?|public|private|protected|readonly|export)\\s+)*${NAME}\\??(\\s*(:(?!:)|=(?!=))|\\s+[*[\\w][\\w.*[\\]]*\\s*(\`|//|$))`,
    // A method or a field, with its type before it.
    `^\\s*(?!return|new|await|throw|else|import|use|yield|case)([\\w<>[\\],.?:*&]+\\s+)+[*&$]?${NAME}\\s*[({;=]`,
    `^\\s*(async\\s+)?${NAME}\\s*(<.*>)?\\(.*\\)(:.*)?\\s*\\{\\s*}?$`,
  ].join("|"),
);

/** The line of a file that looks like the definition of a name, in any language. */
export function definitionIn(lines: readonly string[], word: string): number {
  const whole = new RegExp(`\\b${word.replace(/\W/g, "\\$&")}\\b`, "g");
  return lines.findIndex(
    (line) =>
      line.length < LINE_CHARS &&
      line.includes(word) &&
      DEFINITION.test(line.replace(whole, NAME)) &&
      !/^\s*(import|use|from)\b/.test(line) &&
      !LINE_COMMENT.test(line.slice(0, line.indexOf(word))),
  );
}
