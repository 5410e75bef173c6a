import { remember } from "../../memo.ts";
import { KINDS } from "../kinds/index.ts";
import type { Kind } from "../kinds/kind.ts";
import { commandsIn } from "./commands.ts";
import type { RulesDocument } from "./documents.ts";
import type { Mention, Reference } from "./reference.ts";
import { frontMatterOf, type Sentence } from "./sentences.ts";
import { isInvented, isOnLinks, isPlaceholder, stanceOf } from "./wording.ts";

export type KindedMention = Mention & { kind: Kind };
type Found = Reference & { kind: Kind };

const SHELLS =
  /^(|sh|bash|zsh|fish|shell|console|terminal|powershell|pwsh|ps1|cmd|shell-session)$/i;
const PASSAGE_CHARS = 700;
const IGNORE = /stillholds-ignore\b/;

const byEach = (read: (kind: Kind) => Reference[] | undefined): Found[] =>
  KINDS.flatMap((kind) => (read(kind) ?? []).map((reference) => ({ ...reference, kind })));

/** A span is one thing, so the first kind that can read it has it. */
function byFirst(read: (kind: Kind) => Reference[] | undefined): Found[] {
  for (const kind of KINDS) {
    const references = read(kind) ?? [];
    if (references.length > 0) return references.map((reference) => ({ ...reference, kind }));
  }
  return [];
}

const inCommands = (line: string, place: { folder?: string }): Found[] =>
  commandsIn(line, place).flatMap((command) =>
    byEach((kind) =>
      kind.inCommand?.(command).map((each) => ({ folder: command.folder, ...each })),
    ),
  );

function inProse({ spans, text }: Sentence): Found[] {
  const inSpans = spans.flatMap(({ kind: form, value }) => {
    if (form === "link") return byEach((kind) => kind.inLink?.(value));
    const code = value.trim();
    const found = byFirst((kind) => kind.inCode?.(code));
    return found.length > 0 || !/\s/.test(code) ? found : inCommands(code, {});
  });
  const prose = text.replace(/`[^`]*`|\[[^\]]*\]\([^)]*\)|<!--.*?-->|(?<!\S)<[^>]*>/g, " ");
  return [...inSpans, ...byEach((kind) => kind.inProse?.(prose, text))];
}

function inCodeBlock(lines: Sentence[], source: string): Found[] {
  const language = lines[0]?.block.language?.toLowerCase() ?? "";
  const whole = byEach((kind) => kind.inBlock?.({ lines, language, source }));
  if (!SHELLS.test(language) || (language === "" && whole.length > 0)) return whole;
  const place = {};
  const commands = lines.flatMap((sentence) =>
    inCommands(sentence.text, place).map((each) => ({ ...each, sentence })),
  );
  return [...whole, ...commands];
}

const pathsIn = (text: string) => text.match(/[\w.@-]+(\/[\w.@-]*)+|(?<=`)[\w.-]+(?=`)/g) ?? [];

/** Every name in a rules file, in order, but for those on a line that asks to be ignored. */
export function mentionsIn({
  path: file,
  text: source,
  sentences,
}: RulesDocument): KindedMention[] {
  const lines = source.split(/\r\n?|\n/);
  const blocks = new Map<number, Sentence[]>();
  for (const each of [...frontMatterOf(source), ...sentences])
    remember(blocks, each.block.start, () => []).push(each);
  const mentions = new Map<string, KindedMention>();
  const add = (found: Found, sentence: Sentence, neighbours: string[]) => {
    const { name, written = name } = found;
    const { block, start, end } = sentence;
    const at = Math.max(0, source.slice(start, end).indexOf(written));
    const line = sentence.line + (source.slice(start, start + at).match(/\r\n?|\n/g)?.length ?? 0);
    if (block.ignored || IGNORE.test(lines[line - 1] ?? "")) return;
    const stance = stanceOf(written, sentence.text, block.above?.[0]);
    // A line of code has no wording of its own, and a glob's wildcards are meant.
    if (block.kind === "code") stance.skip = undefined;
    // A command has to work even where it is introduced as an example,
    // and a link has to lead somewhere.
    if (found.kind.noun === "script") stance.example = isInvented(name);
    else if (found.weight === "firm") {
      const context = [sentence.text, block.above?.[0] ?? ""];
      stance.example = stanceOf(written, sentence.text).example || context.some(isOnLinks);
    }
    const passage = source.slice(
      Math.max(0, start + at - PASSAGE_CHARS),
      start + at + PASSAGE_CHARS,
    );
    const skip = isPlaceholder(name) ? "a placeholder" : stance.skip;
    const nearby = [...pathsIn(sentence.text), ...neighbours].filter((path) => path !== written);
    const mention = { ...found, ...stance, skip, written, file, line, sentence, nearby, passage };
    remember(mentions, `${start} ${found.kind.noun} ${name}`, () => mention);
  };
  for (const [first, ...rest] of blocks.values()) {
    if (!first) continue;
    const { kind, above = [] } = first.block;
    const group = [first, ...rest];
    const paragraph = kind === "prose" ? group.map(({ text }) => text) : [];
    const neighbours = [...paragraph, ...above].flatMap(pathsIn);
    if (kind === "code") {
      for (const each of inCodeBlock(group, source)) add(each, each.sentence ?? first, neighbours);
    } else {
      for (const sentence of group)
        for (const each of inProse(sentence)) add(each, sentence, neighbours);
    }
  }
  return [...mentions.values()];
}
