import { posix } from "node:path";
import * as z from "zod/mini";
import { digestCanonical } from "#core/digest.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Context } from "../context.ts";
import { type Entry, UNHASHED } from "../git/listing.ts";
import type { Tree } from "../git/tree.ts";
import { compileGlob } from "../glob.ts";
import { cachePer } from "../memo.ts";
import { count } from "../text.ts";
import { fail, pass } from "../verdict.ts";
import { type Definition, pinOf } from "./definition.ts";
import { digestText, origin, paths } from "./fields.ts";
import { EVIDENCE } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("git_paths_unchanged"),
  paths,
  pin: z.optional(
    z.strictObject({
      digest: digestText,
      /** The digest with submodules as commit ids: while it holds, they need not be opened. */
      outerDigest: z.optional(digestText),
      ...origin,
    }),
  ),
});

/** An array of pairs of strings has the same form in JSON.stringify as in RFC 8785. */
const digestOf = (entries: Entry[]) =>
  digestCanonical("paths", JSON.stringify(entries.map(({ path, id }) => [path, id])));

const NO_FILES = digestOf([]);
const hasSubmodule = (entries: Entry[]) => entries.some(({ kind }) => kind === "submodule");
const selections = cachePer<Promise<{ patterns: string[]; outer: string; nested: boolean }>>();
const explanations = cachePer<Promise<string[]>>();

/** A symlink's blob is only its target's name, so what it leads to joins the evidence. */
function select(tree: Tree, paths: string[]) {
  return selections(tree, JSON.stringify(paths), async () => {
    const patterns = new Set(paths);
    for (let hop = 0; hop <= CLAIM_LIMITS.symlinkHops; hop++) {
      const entries = tree.matchOutside([...patterns]);
      const before = patterns.size;
      for (const link of entries.filter(({ kind }) => kind === "symlink")) {
        const target = await tree.resolve(link.path);
        if (target !== undefined) patterns.add(target || "**");
      }
      if (patterns.size > before) continue;
      return { patterns: [...patterns], outer: digestOf(entries), nested: hasSubmodule(entries) };
    }
    throw new Error(`symlinks lead on for more than ${CLAIM_LIMITS.symlinkHops} steps`);
  });
}

function changedSince(context: Context, tree: Tree, commit: string, patterns: string[]) {
  return explanations(tree, JSON.stringify([commit, patterns]), async () => {
    const before = await context.history.match(commit, patterns);
    const ids = new Map(before.map(({ path, id }) => [path, id]));
    const changed: string[] = [];
    for (const { path, id } of tree.matchOutside(patterns)) {
      if (ids.get(path) !== id) changed.push(path);
      ids.delete(path);
    }
    return [...changed, ...ids.keys()].sort();
  });
}

async function whyNothing(pattern: string, tree: Tree): Promise<string> {
  const real = await tree.resolve(compileGlob(pattern).base);
  const linked = real !== undefined && real !== compileGlob(pattern).base;
  if (linked) return `${pattern} goes through a symlink: name the files under ${real}`;
  if (tree.matchOutside([pattern]).length > 0) return `the exclusions leave nothing of ${pattern}`;
  const alike = tree.named().get(posix.basename(pattern))?.[0];
  const hint = alike ? `did you mean ${alike.path}?` : "for an ignored file use file_checksum";
  return `${pattern} matches no file that git tracks, so it would pass for ever (${hint})`;
}

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { git_paths_unchanged: "the matched paths have the pinned content" },
  unknownWhen: "git cannot list the files, or a changed submodule is not checked out",
  follows: "files",
  typed: {
    flags: [EVIDENCE],
    needs: "--evidence GLOB",
    build(given) {
      const paths = given.list(EVIDENCE).map(given.fromRoot);
      return paths.length > 0 ? [{ paths }] : [];
    },
  },
  describe: ({ paths }) => paths.join(", "),

  async pin(predicate, context) {
    const files = await context.files();
    const { tree } = files;
    tree.assertListed();
    const exclusions = predicate.paths.filter((each) => each.startsWith("!"));
    for (const pattern of predicate.paths.filter((each) => !each.startsWith("!"))) {
      const matched = await tree.match([pattern, ...exclusions]);
      if (matched.length === 0) throw new Error(await whyNothing(pattern, tree));
      for (const { path, kind, id } of matched) {
        if (id === UNHASHED) throw new Error(`${path} cannot be read as a file`);
        if (kind !== "symlink" || (await tree.resolve(path)) !== undefined) continue;
        const problem = `${path} is a link that leads out of the repository`;
        if (matched.length === 1) throw new Error(problem);
        context.options.onNote?.(`${problem}: only the link itself is watched`);
      }
    }
    const { patterns, outer, nested } = await select(tree, predicate.paths);
    if (!nested) return { ...predicate, pin: { digest: outer, ...files.origin() } };
    const settled = tree.matchOutside(patterns).every(({ id }) => id !== UNHASHED);
    const digest = digestOf(await tree.match(patterns));
    const outerDigest = settled ? outer : undefined;
    return { ...predicate, pin: { digest, outerDigest, ...files.origin() } };
  },

  async check(predicate, context) {
    const pin = pinOf(predicate);
    const { tree } = await context.files();
    tree.assertListed();
    const { patterns, outer, nested } = await select(tree, predicate.paths);
    if (outer === pin.outerDigest) return pass();
    const digest = nested ? digestOf(await tree.match(patterns)) : outer;
    if (digest === pin.digest && digest !== NO_FILES) return pass();

    const evidence = predicate.paths.join(", ");
    const changed = pin.commit
      ? await changedSince(context, tree, pin.commit, patterns).catch(() => [])
      : [];
    if (changed.length > 0) {
      return fail(`${count(changed.length, "file")} changed in ${evidence}`, changed);
    }
    const oneFile = patterns.length === 1 && tree.get(evidence) !== undefined;
    if (oneFile) return fail(`${evidence} changed`, [evidence]);
    return fail(`${evidence} changed, and this clone lacks the pinned state to name the files`);
  },
};
