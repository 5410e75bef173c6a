import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { messageOf } from "../errors.ts";
import type { Files, Origin } from "../files.ts";
import { cachePer, remember } from "../memo.ts";
import { some } from "../predicates/definition.ts";
import { decodeLines, hasConflictMarkers } from "../text.ts";
import type { Lock, Locked, LockFormat } from "./format.ts";
import { declaresPackage } from "./manifest.ts";

/** Each format by the paths that have it. A parser is loaded when a claim needs it. */
const FORMATS: [RegExp, () => Promise<LockFormat>][] = [
  [/(^|\/)uv\.lock$/, async () => (await import("./uv.ts")).uv],
  [/(^|\/)poetry\.lock$/, async () => (await import("./poetry.ts")).poetry],
  [/(^|\/)Cargo\.lock$/, async () => (await import("./cargo.ts")).cargo],
  [/(^|\/)(package-lock|npm-shrinkwrap)\.json$/, async () => (await import("./npm.ts")).npm],
  [/(^|\/)pnpm-lock\.yaml$/, async () => (await import("./pnpm.ts")).pnpm],
  [/(^|\/)yarn\.lock$/, async () => (await import("./yarn.ts")).yarn],
  [/(^|\/)bun\.lock$/, async () => (await import("./bun.ts")).bun],
  [/(^|\/)go\.mod$/, async () => (await import("./go.ts")).go],
  [/(^|\/)pylock\.([^./]+\.)?toml$/, async () => (await import("./pylock.ts")).pylock],
  [/(^|\/)Pipfile\.lock$/, async () => (await import("./pipenv.ts")).pipenv],
  [/(gemfile\.lock|(^|\/)gems\.locked)$/i, async () => (await import("./bundler.ts")).bundler],
  [/(^|\/)composer\.lock$/, async () => (await import("./composer.ts")).composer],
  [/(requirements|constraints)[^/]*(\/[^/]+)?\.txt$/, loadRequirements],
];

/** Where one of these lists a package, it is chosen over the others at the root. */
const PREFERRED = [
  "uv.lock",
  "poetry.lock",
  "Cargo.lock",
  "package-lock.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "requirements.txt",
];
const OTHERS = [
  "bun.lock",
  "go.mod",
  "pylock.toml",
  "Pipfile.lock",
  "Gemfile.lock",
  "composer.lock",
];

/** Lockfiles that no parser here reads, so that a message can say so. */
const UNREAD =
  /\.(lockb?|lockfile)$|[.-]lock\.(json|ya?ml|hcl)$|(^|\/)(go\.sum|Package\.resolved|Manifest\.toml)$/;
const notRead = (paths: string[]) =>
  `the format of ${some(paths)} is not read (these are: ${[...PREFERRED, ...OTHERS].join(", ")})`;

async function loadRequirements() {
  return (await import("./requirements.ts")).requirements;
}

export const isLockfile = (path: string) => FORMATS.some(([pattern]) => pattern.test(path));

export async function parseLock(path: string, bytes: Buffer) {
  const known = FORMATS.find(([pattern]) => pattern.test(path))?.[1];
  const load = known ?? (/\.(txt|in)$/.test(path) ? loadRequirements : undefined);
  if (!load) throw new Error(notRead([path]));
  const text = decodeLines(bytes);
  if (hasConflictMarkers(text)) throw new Error(`${path} holds merge-conflict markers`);
  const format = await load();
  const key = (name: string) => {
    if (format.python) return name.toLowerCase().replace(/[-_.]+/g, "-");
    return format.ignoresCase ? name.toLowerCase() : name;
  };
  try {
    return { lock: format.parse(text), key };
  } catch (error) {
    throw new Error(`${path} is cut off or damaged: ${messageOf(error).split("\n")[0]}`);
  }
}

async function readLock(files: Files, path: string, pin?: Origin) {
  const file = await files.read(path, pin);
  if (!file) return undefined;
  const { lock, key } = await parseLock(path, file.bytes);
  const parts = new Map<string, Lock>([[path, lock]]);
  for (const [from, { includes = [] }] of parts) {
    for (const name of includes) {
      const other = posix.join(posix.dirname(from), name);
      if (parts.has(other)) continue;
      const allowed = !/^\/|:/.test(name) && parts.size < CLAIM_LIMITS.includedFiles;
      const part = allowed && !other.startsWith("..") ? await files.read(other) : undefined;
      if (!part) throw new Error(`${from} includes ${name}, which cannot be read`);
      parts.set(other, (await parseLock(other, part.bytes)).lock);
    }
  }
  const versions = new Map<string, Locked[]>();
  for (const locked of [...parts.values()].flatMap((part) => part.packages)) {
    remember(versions, key(locked.name), () => []).push(locked);
  }
  const missing = lock.required?.find((name) => !versions.has(key(name)));
  const doubt = missing ? `${missing} is required but not listed` : lock.doubt;
  const last = key(lock.packages.findLast(({ aliased }) => !aliased)?.name ?? "");
  return { versions, key, doubt, last, origin: file.origin };
}

const locks = cachePer<ReturnType<typeof readLock>>();

const MANIFESTS = new Map([
  ["yarn.lock", "package.json"],
  ["uv.lock", "pyproject.toml"],
  ["pylock.toml", "pyproject.toml"],
  ["Cargo.lock", "Cargo.toml"],
]);

/** These lockfiles have no closing line, so only the manifest shows that their end was lost. */
async function isStillWanted(files: Files, name: string, lockfile: string): Promise<boolean> {
  const manifest = MANIFESTS.get(posix.basename(lockfile));
  const file = manifest && (await files.read(posix.join(posix.dirname(lockfile), manifest)));
  return file ? declaresPackage(manifest, file.bytes, name) : false;
}

/** Sorted, and nothing if one of the entries fixes no version. */
function versionsOf(entries: Locked[]): string[] | undefined {
  const fixed = entries.flatMap(({ version }) => version ?? []);
  return fixed.length === entries.length ? [...new Set(fixed)].sort() : undefined;
}

/** What a lockfile says of one package, or `undefined` if there is no such file. */
export async function lookUp(files: Files, name: string, lockfile: string, pin?: Origin) {
  const cacheKey = `${!pin || pin.untracked} ${lockfile}`;
  const lock = await locks(files, cacheKey, () => readLock(files, lockfile, pin));
  if (!lock) return undefined;
  const entries = lock.versions.get(lock.key(name)) ?? [];
  const own = entries.filter(({ aliased }) => !aliased);
  // Entries are sorted, so a cut loses only those after the last one.
  const beyond = entries.length === 0 && lock.key(name) > lock.last;
  const lost = beyond && (await isStillWanted(files, name, lockfile));
  return {
    lockfile,
    listed: entries.length > 0,
    versions: versionsOf(entries),
    /** Without the copies that are installed under an alias. */
    ownVersions: own.length > 0 ? versionsOf(own) : undefined,
    doubt: lock.doubt || (lost ? `the project still asks for ${name}` : undefined),
    origin: lock.origin,
  };
}

const tracked = cachePer<string[]>();

/** The one lockfile that lists a package: the given one, else one at the root, else one below. */
export async function findPackage(files: Files, name: string, given?: string) {
  const all = tracked(files, "", () =>
    files.tree.entries.map(({ path }) => path).filter(isLockfile),
  );
  const rounds = given ? [[given]] : [PREFERRED, OTHERS, all];
  const searched = new Set<string>();
  let trouble: unknown;
  for (const candidates of rounds) {
    const listing = [];
    for (const path of candidates) {
      const found = await lookUp(files, name, path).catch((error) => {
        trouble ??= error;
        return undefined;
      });
      if (found) searched.add(path);
      if (found?.listed) listing.push(found);
    }
    if (listing.length > 1) {
      const paths = some(listing.map(({ lockfile }) => lockfile));
      throw new Error(`${name} is in ${paths}: choose one with --lockfile`);
    }
    if (listing[0]) return listing[0];
    if (trouble) throw trouble;
  }
  const unread = given
    ? []
    : files.tree.entries
        .map(({ path }) => path)
        .filter((path) => UNREAD.test(path) && !isLockfile(path));
  const reasons = [
    searched.size > 0 ? `${name} is not in ${some([...searched])}` : [],
    unread.length > 0 ? notRead(unread) : [],
  ].flat();
  throw new Error(
    reasons.join(", and ") ||
      (given ? `${given} does not exist` : "this repository has no lockfile"),
  );
}
