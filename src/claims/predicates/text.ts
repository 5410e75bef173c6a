import * as z from "zod/mini";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { messageOf } from "../errors.ts";
import type { Files, Origin } from "../files.ts";
import { compilePatterns } from "../glob.ts";
import { decodeLines } from "../text.ts";
import { fail, pass, unknown } from "../verdict.ts";
import { type Definition, nothingMatches, pinOf, some } from "./definition.ts";
import { origin, paths, words } from "./fields.ts";
import { EVIDENCE, type Flag } from "./flags.ts";

export const schema = z.strictObject({
  type: z.enum(["text_present", "text_absent"]),
  paths,
  /** Plain text, never a regular expression. */
  pattern: words(CLAIM_LIMITS.textChars),
  ignoreCase: z.optional(z.boolean()),
  pin: z.optional(z.strictObject(origin)),
});

type Text = z.infer<typeof schema>;

const PATTERN: Flag = {
  usage: "--pattern <text>",
  help: "the exact text, for text_present and text_absent",
};
const IGNORE_CASE: Flag = {
  usage: "--ignore-case",
  help: "let --pattern match in any letter case",
  takes: "nothing",
};

/** The files that one glob covers, also in submodules and linked folders. */
async function filesIn(files: Files, glob: string, exclusions: string[], pin?: Origin) {
  const { tree } = files;
  const { excluded } = compilePatterns(exclusions);
  const found = (await files.find(`${glob}/**/*`, pin)) ?? (await files.find(glob, pin));
  const tracked = await tree.match([glob, ...exclusions]);
  const covered = new Set([...(found?.paths ?? []), ...tracked.map(({ path }) => path)]);
  const paths: string[] = [];
  for (const path of covered) {
    if (excluded(path)) continue;
    const kind = tree.get(path)?.kind ?? "file";
    const target = kind === "file" ? undefined : await tree.resolve(path);
    // A link that leads out stays in the list, where reading it gives the reason for doubt.
    if (target === undefined) paths.push(path);
    else
      for (const entry of await tree.match([target || "**", ...exclusions]))
        covered.add(entry.path);
  }
  return { paths, untracked: found?.origin.untracked };
}

/** The files that are searched, and the globs that cover none. */
async function select(files: Files, globs: string[], pin?: Origin) {
  const exclusions = globs.filter((glob) => glob.startsWith("!"));
  const parts = await inPool(compilePatterns(globs).include, 1, async (glob) => ({
    glob,
    ...(await filesIn(files, glob, exclusions, pin)),
  }));
  return {
    paths: [...new Set(parts.flatMap(({ paths }) => paths))].sort(),
    empty: parts.filter(({ paths }) => paths.length === 0).map(({ glob }) => glob),
    untracked: parts.some(({ untracked }) => untracked),
  };
}

async function search(files: Files, paths: string[], { type, pattern, ignoreCase, pin }: Text) {
  const comparable = (text: string) => (ignoreCase ? text.toLowerCase() : text).normalize();
  const wanted = comparable(pattern.replace(/\r\n?/g, "\n"));
  const hits: { path: string; line: number }[] = [];
  let doubt: string | undefined;
  await inPool(paths, CLAIM_LIMITS.searchedAtOnce, async (path) => {
    if (type === "text_present" && hits.length > 0) return;
    try {
      const file = await files.read(path, pin);
      // UTF-16 without a byte order mark reads as its letters with a NUL after each.
      const text = file ? comparable(decodeLines(file.bytes).replaceAll("\0", "")) : "";
      const at = text.indexOf(wanted);
      if (at >= 0) hits.push({ path, line: text.slice(0, at).split("\n").length });
    } catch (error) {
      doubt ??= `${messageOf(error)} (leave it out with !${path})`;
    }
  });
  return { hits: hits.sort((a, b) => (a.path < b.path ? -1 : 1)), doubt };
}

export const definition: Definition<Text> = {
  holdsWhile: {
    text_present: "a text is in at least one of the matched files",
    text_absent: "a text is in none of the matched files",
  },
  unknownWhen: "a file cannot be read, or a glob of text_absent matches no file",
  follows: "files",
  typed: {
    flags: [EVIDENCE, PATTERN, IGNORE_CASE],
    needs: "--evidence GLOB and --pattern TEXT",
    build({ list, text, fromRoot }) {
      const [paths, pattern] = [list(EVIDENCE).map(fromRoot), text(PATTERN)];
      if (paths.length === 0 || pattern === undefined) return [];
      return [{ paths, pattern, ...(text(IGNORE_CASE) && { ignoreCase: true }) }];
    },
  },
  describe: ({ pattern, paths }) => `${JSON.stringify(pattern)} in ${paths.join(", ")}`,

  async pin(predicate, context) {
    const files = await context.files();
    const { empty, untracked } = await select(files, predicate.paths);
    if (empty[0]) throw nothingMatches(empty[0]);
    return { ...predicate, pin: files.origin(!untracked) };
  },

  async check(predicate, context) {
    const files = await context.files();
    const { paths, empty } = await select(files, predicate.paths, pinOf(predicate));
    const { hits, doubt } = await search(files, paths, predicate);
    const text = JSON.stringify(predicate.pattern);
    if (predicate.type === "text_present") {
      if (hits.length > 0) return pass();
      if (doubt) return unknown(doubt);
      return fail(
        `${text} is not in ${predicate.paths.join(", ")}`,
        paths.length === 1 ? paths : [],
      );
    }
    if (hits.length > 0) {
      const places = some(hits.map(({ path, line }) => `${path}:${line}`));
      return fail(
        `${text} is in ${places}`,
        hits.map(({ path }) => path),
      );
    }
    if (empty[0])
      return unknown(`${empty[0]} matches no file, so nothing was searched for ${text}`);
    return doubt ? unknown(doubt) : pass();
  },
};
