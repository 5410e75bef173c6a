import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { type Context, withContext } from "../context.ts";
import type { Files } from "../files.ts";
import type { Git } from "../git/git.ts";
import { compileGlob } from "../glob.ts";
import { parseLock } from "../lockfiles/find.ts";
import { declaresPackage } from "../lockfiles/manifest.ts";
import { once } from "../memo.ts";
import { definesScript } from "../scripts/index.ts";
import { readRules } from "./documents.ts";
import { type Mention, mentionsIn } from "./mentions.ts";
import type { ScanOptions } from "./propose.ts";
import { definersOf, identifierOf, placesOf, Resolver, SOURCE_PATHSPECS } from "./resolve.ts";

export interface VanishedName {
  name: string;
  kind: "path" | "script" | "symbol" | "package";
  path: string;
  line: number;
  text: string;
  /** The file that it was, or that defined it. */
  was: string;
  /** The commit that removed it. Absent if the removal is not committed yet. */
  commit?: string;
}

/** A file as it was before a change. */
interface Change {
  commit?: string;
  path: string;
  blob: string;
}

type Removal = { kind: VanishedName["kind"]; change: Change };

const RAW = [
  "--raw",
  "-z",
  "--no-abbrev",
  "--no-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
];
const PACKAGE_FILES =
  /(^|\/)(package\.json|uv\.lock|poetry\.lock|Cargo\.lock|requirements[^/]*\.txt)$/;
const OTHER_PATHSPECS = ["*package.json", "*akefile", "*.mk", "*.lock", "*requirements*.txt"];

/** The changes that pass a filter, newest first. */
async function changes(git: Git, uncommitted: boolean, filter: string[]): Promise<Change[]> {
  const pending = uncommitted ? await git.records(["diff", "HEAD", ...RAW, ...filter]) : [];
  const records = [
    ...pending,
    ...(await git.records(["log", "HEAD", "--format=%H", ...RAW, ...filter])),
  ];
  const found: Change[] = [];
  let commit: string | undefined;
  for (let index = 0; index < records.length; index++) {
    const record = records[index]?.trim() ?? "";
    if (!record.startsWith(":")) commit = record;
    else found.push({ commit, blob: record.split(" ")[2] ?? "", path: records[++index] ?? "" });
  }
  return found;
}

async function wasDefinedIn(
  mention: Mention,
  path: string,
  bytes: Buffer,
): Promise<VanishedName["kind"] | undefined> {
  const { kind, name } = mention;
  if (kind === "script" || kind === "target") {
    const place = definersOf(mention).includes(path) || (kind === "target" && path.endsWith(".mk"));
    return place && (await definesScript(path, bytes, name)) ? "script" : undefined;
  }
  if (path.endsWith("package.json"))
    return declaresPackage(path, bytes, name) ? "package" : undefined;
  if (PACKAGE_FILES.test(path)) {
    const { lock, key } = await parseLock(path, bytes);
    return lock.packages.some((each) => key(each.name) === key(name)) ? "package" : undefined;
  }
  if (!bytes.includes(identifierOf(mention) ?? "\0")) return undefined;
  const { namesMatching, parseOutline } = await import("../symbols/outline.ts");
  return namesMatching(await parseOutline(path, bytes), name).length > 0 ? "symbol" : undefined;
}

/** Asks history about names that do not resolve now. */
function searcher(files: Files, missing: readonly Mention[], { git, options }: Context) {
  const { uncommitted } = files.tree;
  const deleted = once(() => changes(git, uncommitted, ["--diff-filter=D", "--"]));
  const edited = once(async () => {
    const words = missing
      .filter(({ name }) => !/^[^@]*\//.test(name))
      .map((each) => (identifierOf(each) ?? each.name).replace(/[^\w@/:-]/g, "."));
    const filter = [`-G${[...new Set(words)].join("|")}`, "--diff-filter=DM", "--"];
    const all = await changes(git, uncommitted, [
      ...filter,
      ...SOURCE_PATHSPECS,
      ...OTHER_PATHSPECS,
    ]);
    if (all.length > CLAIM_LIMITS.historyBlobs) {
      options.onNote?.(
        `Only the latest ${CLAIM_LIMITS.historyBlobs} changes that touch these names were read.`,
      );
    }
    return all.slice(0, CLAIM_LIMITS.historyBlobs);
  });
  return {
    async deletedPath(mention: Mention): Promise<Removal | undefined> {
      const tail = mention.name.includes("/") ? [] : [`**/${mention.name}`];
      const globs = [...placesOf(mention), ...tail].map(compileGlob);
      const change = (await deleted()).find(({ path }) => globs.some((glob) => glob.test(path)));
      if (!change) return undefined;
      // A file that is generated now is still a fair thing to name.
      const input = `${change.path}\0`;
      const ignored = await git.run(["check-ignore", "-z", "--stdin"], {
        input,
        accept: [0, 1, 128],
      });
      return ignored.length > 0 ? undefined : { kind: "path", change };
    },
    async removedDefinition(mention: Mention): Promise<Removal | undefined> {
      if (/^[^@]*\//.test(mention.name)) return undefined;
      for (const change of await edited()) {
        const bytes = (await git.object(change.blob))?.bytes;
        const kind =
          bytes && (await wasDefinedIn(mention, change.path, bytes).catch(() => undefined));
        if (kind && !(kind === "package" && (await isStillLocked(files, change.path, mention)))) {
          return { kind, change };
        }
      }
      return undefined;
    },
  };
}

/** A package that is locked only as another one's dependency has not gone. */
async function isStillLocked(files: Files, path: string, mention: Mention): Promise<boolean> {
  const bytes = posix.basename(path) === "package.json" ? undefined : await files.tree.read(path);
  return (
    bytes !== undefined &&
    (await wasDefinedIn(mention, path, bytes).catch(() => true)) !== undefined
  );
}

export function checkRules(
  options: ScanOptions = {},
): Promise<{ files: string[]; vanished: VanishedName[] }> {
  return withContext(options, async (context) => {
    const documents = await readRules(context, options.file);
    const files = await context.files();
    files.tree.assertListed();
    if (await context.git.isShallow()) {
      options.onNote?.(
        "This clone is shallow, so what was removed before its first commit is not seen.",
      );
    }
    const mentions = documents
      .flatMap(mentionsIn)
      .filter(({ skip, kind }) => !skip && kind !== "url");
    const resolver = new Resolver(files, mentions);
    const missing: Mention[] = [];
    const moved = new Set<Mention>();
    for (const mention of files.tree.commit ? mentions : []) {
      const found = await resolver.resolve(mention).catch((error: Error) => {
        options.onNote?.(`${mention.name} could not be looked up: ${error.message}`);
        return { skip: error.message };
      });
      if ("missing" in found) missing.push(mention);
      // A path that now resolves only as the end of a longer one may have moved there.
      else if ("path" in found && found.path?.startsWith("**/") && /^[^*]+\/./.test(mention.name))
        moved.add(mention);
    }
    const search = searcher(files, missing, context);
    const vanished: VanishedName[] = [];
    for (const mention of mentions.filter((each) => moved.has(each) || missing.includes(each))) {
      const asPath = mention.kind === "path" ? await search.deletedPath(mention) : undefined;
      const found = asPath ?? (await search.removedDefinition(mention));
      if (!found) continue;
      const { name, file: path, sentence } = mention;
      const { path: was, commit } = found.change;
      vanished.push({
        name,
        kind: found.kind,
        path,
        line: sentence.line,
        text: sentence.text,
        was,
        commit,
      });
    }
    return { files: documents.map(({ path }) => path), vanished };
  });
}
