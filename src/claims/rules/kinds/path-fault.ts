import { join, posix } from "node:path";
import { GLOB_SYNTAX } from "#shared/glob.ts";
import { lstatIfPresent } from "../../disk.ts";
import { compileGlob, isWithin } from "../../glob.ts";
import type { Mention } from "../reading/reference.ts";
import { isInvented, isPointedAt } from "../reading/wording.ts";
import type { Change } from "../repository/past.ts";
import { matcherOf, parentOf, upFrom, within } from "../repository/paths.ts";
import type { Repository } from "../repository/repository.ts";
import { isSwap, nearMiss } from "../repository/spelling.ts";
import { isSource } from "../repository/words.ts";
import { type Fault, removed } from "./kind.ts";

/** Folders that tools make, which a repository may leave to a global ignore file. */
const BUILT = /(^|\/)(node_modules|dist|build|target|out|vendor|\.?venv|tmp|coverage|\.git)(\/|$)/;

const tailOf = (name: string) => posix.normalize(name).replace(/^(\.{0,2}\/)+|\/$/g, "");
const hasExtension = (name: string) => /[^/]\.[\w*]+$/.test(name);

/**
 * Go writes `pkg/cart.Total(ctx)` or `pkg/cart.(*Cart).add` for a name in the package pkg/cart.
 * With no capital and no parenthesis, it is a file.
 */
const GO_NAME = /^(.+\/[\w-]+)\.(?=\w*[A-Z(])(?:\(?\*?([A-Z]\w*)\)?\.)?(\w+)(?:\([^()]*\))?$/;
const goWordsOf = (name: string): string[] => GO_NAME.exec(name)?.slice(2).filter(Boolean) ?? [];

export const wordsOfPath = ({ name }: Mention): string[] => [
  posix.basename(name),
  ...goWordsOf(name),
];

async function isGoName(name: string, { paths, code }: Repository): Promise<boolean> {
  const [, folder] = GO_NAME.exec(name) ?? [];
  const files = folder ? paths.endingIn(tailOf(folder)).flatMap(paths.childrenOf) : [];
  if (!files.some((file) => file.endsWith(".go"))) return false;
  const known = await Promise.all(goWordsOf(name).map((word) => code.has(word, "code")));
  return known.every(Boolean);
}

/** Where a path would be, nearest first. */
export function placesOf(mention: Mention, repository: Repository): string[] {
  const { name } = mention;
  const homes = name.startsWith("/") ? [""] : repository.homesOf(mention);
  return [...new Set(homes.flatMap((home) => within(home, name.replace(/^\//, "")) ?? []))];
}

/** Imports leave a file's extension out, or give the one that it has once compiled. */
function isModule(path: string, { paths }: Repository): boolean {
  if (hasExtension(path)) return /\.[cm]?js$/.test(path) && paths.has(path.replace(/js$/, "ts"));
  const files = paths.stems().get(posix.basename(path)) ?? [];
  return files.some((file) => `/${parentOf(file)}`.endsWith(`/${parentOf(path)}`));
}

/** The new path, spelled from where the old one was. */
function respell(mention: Mention, old: string, path: string): string | undefined {
  const { name, written, file } = mention;
  const bare = name.replace(/\/$/, "");
  if (written.replace(/\/$/, "") !== bare.replaceAll(" ", "%20")) {
    // A drawn tree or a pair of braces spells only a part, which will do if the rest stays.
    const leaf = written.replace(/\/$/, "");
    const same = leaf === posix.basename(old) && parentOf(old) === parentOf(path);
    return same ? written.replace(leaf, () => posix.basename(path)) : undefined;
  }
  const tail = tailOf(bare);
  const home = old.slice(0, old.length - tail.length);
  const relative = bare.startsWith("..") || within(parentOf(file), bare) === old;
  let spelled = path;
  if (path.startsWith(home) && !bare.startsWith("..")) {
    spelled = (/^\.?\//.exec(bare)?.[0] ?? "") + path.slice(home.length);
  } else if (relative) spelled = posix.relative(`/${parentOf(file)}`, `/${path}`);
  if (!/^[\p{L}\p{N}_.@+/ [\]-]+$/u.test(spelled)) return undefined;
  if (spelled.includes(" ") && mention.weight !== "firm") return undefined;
  return spelled.replaceAll(" ", "%20") + (written.endsWith("/") ? "/" : "");
}

/** The last deletion of a file that the name stood for, with the path that the name then meant. */
async function lastDeletion(places: string[], tail: string | undefined, { past }: Repository) {
  const deletions = await past.deletions();
  for (const place of places) {
    const glob = compileGlob(place);
    const matches = matcherOf(place);
    const change = deletions.find(({ path }) => path.startsWith(glob.base) && matches(path));
    if (change) return { change, old: glob.plain ? place : change.path, exact: true };
  }
  if (tail === undefined) return undefined;
  const glob = GLOB_SYNTAX.test(tail) ? matcherOf(`**/${tail}`) : undefined;
  const endOf = (path: string) => `/${path}/`.indexOf(`/${tail}/`);
  const change = deletions.find(({ path }) =>
    glob ? glob(path) : path.includes(tail) && endOf(path) >= 0,
  );
  const old =
    change && (glob ? change.path : change.path.slice(0, endOf(change.path) + tail.length));
  return change && old ? { change, old, exact: false } : undefined;
}

/** Where a file went, or where most of a folder's files went together. */
async function destinationOf(old: string, change: Change, { past }: Repository) {
  if (old === change.path) return past.destination(change);
  const inside = (await past.deletions()).filter(
    ({ age, path }) => age === change.age && isWithin(path, old),
  );
  const folders: (string | undefined)[] = [];
  for (const each of inside.slice(0, 20)) {
    const rest = each.path.slice(old.length);
    const moved = (await past.destination(each))?.path;
    folders.push(moved?.endsWith(rest) ? moved.slice(0, -rest.length) : undefined);
  }
  const share = (folder?: string) =>
    folders.filter((each) => each === folder).length / folders.length;
  const path = folders.find((folder) => folder && share(folder) > 0.5);
  return path ? { path, certain: folders.every((each) => !each || each === path) } : undefined;
}

/** The path that a misspelled one means, if one name in it is a letter off. */
function misspelling(place: string, { paths }: Repository): Fault | undefined {
  const cased = paths.respelled(place);
  const folder = upFrom(place).find(paths.isFolder) ?? "";
  const [wrong = "", ...rest] = place.slice(folder ? folder.length + 1 : 0).split("/");
  const right = nearMiss(wrong, paths.childrenOf(folder));
  const suggestion = cased ?? (right && posix.join(folder, right, ...rest));
  if (!suggestion || !paths.has(suggestion)) return undefined;
  const sure = cased !== undefined || isSwap(wrong, right ?? "");
  const problem = cased ? "has the wrong letter case" : "does not exist";
  return { certain: true, problem, suggestion, replacement: sure ? suggestion : undefined };
}

/** A path that is not there, and that history does not show either. */
async function neverSeen(mention: Mention, places: string[], repository: Repository) {
  const { name, weight } = mention;
  const { paths, code, shallow } = repository;
  const tail = tailOf(name);
  const nested = tail.includes("/");
  const isFile = hasExtension(tail);
  if (weight === "faint" || mention.example || (!nested && !isFile && !name.endsWith("/")))
    return undefined;
  // `/api/v1/` is a route, and **xterm.js** is a library.
  const isRoute = name.startsWith("/") && !isFile && !paths.isFolder(tail.split("/")[0] ?? "");
  const isLibrary = !nested && tail.endsWith(".js") && !mention.sentence.text.includes(`\`${name}`);
  if (weight !== "firm" && (isRoute || isLibrary)) return undefined;
  // `[type]` is a folder in some routers, and otherwise stands for any name.
  if (/\[\w+\]/.test(tail) && weight !== "firm") return undefined;
  // It starts in a folder that is there, so it is meant as a path of this repository.
  const rooted = places.filter(
    (place) =>
      nested && paths.isFolder(place.slice(0, place.length - tail.length + tail.indexOf("/"))),
  );
  // What the code spells out, it reads or writes as it runs.
  const known = weight !== "firm" && (await code.has(posix.basename(tail), "code"));
  for (const place of nested || (isFile && !known) || weight ? places : []) {
    const fault = misspelling(place, repository);
    if (fault)
      return {
        ...fault,
        // A bare name that is a letter off may be another file, somewhere outside the repository.
        certain: nested || weight === "firm" || fault.replacement !== undefined,
        replacement: fault.replacement && respell(mention, place, fault.replacement),
      };
  }
  const [namesake, rival] = isFile ? paths.named(posix.basename(tail)) : [];
  const suggestion = rival ? undefined : namesake;
  const problem = GLOB_SYNTAX.test(tail) ? "matches no file" : "does not exist";
  if (weight === "firm") return { certain: true, problem, suggestion };
  const [top = ""] = tail.split("/");
  // `shop/cart` inside the package shop is an import, and `.tool/rules/` may be a user's folder.
  const isImport =
    !isFile && repository.homesOf(mention).some((home) => posix.basename(home) === top);
  if (isImport || (known && (isFile ? !namesake : top.startsWith(".")))) return undefined;
  const written = isSource(tail) || /\.(mdx?|erb|html|css)$/.test(tail);
  if (rooted.length > 0) {
    const beside = rooted.some((place) => paths.isFolder(parentOf(place)));
    // If history shows neither a folder nor its parent, they are some other project's.
    const likely = beside || (shallow ? written || !isFile : written && !!namesake);
    return likely ? { certain: shallow && (isFile || !known), problem, suggestion } : undefined;
  }
  // A lone folder could be anywhere, unless it starts at "./", as the entries of a drawing do.
  if (!isFile && !nested && name.startsWith("./") && !known) return { certain: false, problem };
  const placed = !nested || namesake || paths.named(top).some(paths.isFolder) || top === "src";
  const usual =
    written && paths.extensions().has(posix.extname(tail)) && !/^[*./]|^[A-Z]\w+\.js$/.test(name);
  if (!usual || !placed) return undefined;
  // Any project could have a file of this name, so something must tie it to this one.
  const isSibling = (other: string) =>
    other !== name &&
    posix.extname(other) === posix.extname(tail) &&
    paths.endingIn(tailOf(other)).length > 0;
  const tied =
    shallow ||
    suggestion !== undefined ||
    isPointedAt(mention.written, mention.sentence.text) ||
    (nested && paths.endingIn(parentOf(tail)).some(paths.isFolder)) ||
    mention.sentence.spans.some(({ value }) => isSibling(value));
  return tied ? { certain: false, problem, suggestion } : undefined;
}

/** Whether a path is dead. The kinds that read paths from trees, globs and imports end here too. */
export async function judgePath(
  mention: Mention,
  repository: Repository,
): Promise<Fault | undefined> {
  const { name, weight, example } = mention;
  const { paths, past, files } = repository;
  const own = placesOf(mention, repository);
  // After a `cd` to a folder that is missing, that folder is the finding.
  const lost = mention.folder !== undefined && !repository.homesOf(mention).some(paths.isFolder);
  if (own.length === 0 || lost || own.some((place) => paths.has(place))) return undefined;
  const tail = tailOf(name);
  const near = repository.foldersNear(mention).flatMap((folder) => within(folder, tail) ?? []);
  const places = [...own, ...near];
  if (near.some((place) => paths.has(place)) || paths.has(tail)) return undefined;
  if ([tail, ...places].some((place) => isModule(place, repository))) return undefined;
  const elsewhere = paths.endingIn(tail).length > 0;
  if (elsewhere && weight !== "firm" && (example || !tail.includes("/"))) return undefined;
  if (weight === "faint" && !hasExtension(tail) && !paths.isFolder(tail.split("/")[0] ?? ""))
    return undefined;
  if (await repository.ignores(places)) return undefined;

  const gone = await lastDeletion(
    elsewhere ? own : places,
    elsewhere || name.startsWith("/") || !(hasExtension(tail) || name.endsWith("/"))
      ? undefined
      : tail,
    repository,
  );
  const sinceWritten = gone !== undefined && gone.change.age <= (await past.writtenAt(mention));
  // A path that is the end of a longer one is fine, unless it was right in full and has moved.
  if (elsewhere && !sinceWritten && weight !== "firm") return undefined;
  const specific = tail.includes("/") && gone?.exact;
  const common =
    !specific && weight !== "firm" && (await repository.code.has(posix.basename(tail), "code"));
  // A bare name that the code still uses, or that is only an example, may mean some other file.
  const meant = sinceWritten
    ? specific || weight === "firm" || (gone?.exact ? !example || !common : !common)
    : !common && weight !== "faint" && (!example || (specific && !isInvented(name)));
  if (gone && meant && !(mention.general && !specific && weight !== "firm")) {
    const { change, old } = gone;
    const moved =
      GLOB_SYNTAX.test(tail) && old !== tail
        ? undefined
        : await destinationOf(old, change, repository);
    const certain = sinceWritten || (!example && (specific === true || weight === "firm"));
    return {
      ...removed({ ...change, path: old }, `removed ${old}`, certain),
      suggestion: moved?.path,
      replacement: certain && moved?.certain ? respell(mention, old, moved.path) : undefined,
    };
  }
  if (BUILT.test(tail) || (await isGoName(name, repository))) return undefined;
  const fault = await neverSeen(mention, places, repository);
  // A file that is not committed yet is on the disk. So is a miscased one, on some systems.
  const onDisk = (place: string) =>
    !paths.respelled(place) && lstatIfPresent(join(files.tree.git.root, place));
  return fault && !own.some(onDisk) ? fault : undefined;
}
