import { posix } from "node:path";
import type { Files } from "../files.ts";
import { findPackage } from "../lockfiles/find.ts";
import { declaresPackage } from "../lockfiles/manifest.ts";
import { once, remember } from "../memo.ts";
import { onePath } from "../predicates/fields.ts";
import type { Predicate } from "../predicates/index.ts";
import { definesScript, MAKEFILES } from "../scripts/index.ts";
import { SOURCE_EXTENSIONS } from "../symbols/languages.ts";
import type { Mention } from "./mentions.ts";

/** A predicate that the name exists, or the reason why none is proposed. */
export type Resolution = Predicate | { skip: string; missing?: true };

const MISSING: Resolution = { skip: "not found in the repository", missing: true };
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|Cargo\.toml|requirements[^/]*\.(txt|in))$/;
export const SOURCE_PATHSPECS = SOURCE_EXTENSIONS.map((extension) => `*.${extension}`);

/** Where a path could be: beside the rules file, or at the root. */
export function placesOf({ name, folder }: Mention): string[] {
  const places = [posix.join(folder, name), posix.normalize(name)];
  return [...new Set(places.flatMap((place) => onePath.safeParse(place).data ?? []))];
}

/** The files that could define a script, nearest first. Package managers look upwards too. */
export function definersOf({ kind, folder }: Mention): string[] {
  const names = kind === "script" ? ["package.json"] : MAKEFILES;
  const folders = folder
    .split("/")
    .map((_, index, all) => all.slice(0, all.length - index).join("/"));
  const paths = [...folders, "."].flatMap((each) => names.map((name) => posix.join(each, name)));
  return [...new Set(paths.flatMap((path) => onePath.safeParse(path).data ?? []))];
}

/** The identifier to search for, if the name looks like code and not like an ordinary word. */
export function identifierOf({ name, sentence }: Mention): string | undefined {
  if (!/^[A-Za-z_][\w$]*((\.|::)[A-Za-z_][\w$]*)*$/.test(name)) return undefined;
  const codeLike = /[A-Z_]|::/.test(name) || sentence.text.includes(`${name}(`);
  return codeLike ? name.split(/\.|::/).at(-1) : undefined;
}

/** Finds what names stand for in one view of the repository. */
export class Resolver {
  readonly #contents = new Map<string, Promise<Buffer | undefined>>();

  constructor(
    private readonly files: Files,
    private readonly mentions: readonly Mention[],
  ) {}

  async resolve(mention: Mention): Promise<Resolution> {
    const { kind, name } = mention;
    if (kind === "url") return { type: "url_exists", url: name };
    if (kind === "script" || kind === "target") return this.#script(mention);
    // A dot does not settle it: `socket.io` is a package, and `Session.refresh` a method.
    const asPath =
      kind === "path" || /^[A-Z]\w*file$|^[A-Z]+$/.test(name) ? await this.#path(mention) : MISSING;
    if (asPath !== MISSING) return asPath;
    const asSymbol = await this.#symbol(mention);
    return asSymbol === MISSING ? this.#package(name) : asSymbol;
  }

  #read(path: string) {
    return remember(this.#contents, path, () => this.files.tree.read(path).catch(() => undefined));
  }

  async #path(mention: Mention): Promise<Resolution> {
    for (const path of placesOf(mention)) {
      const found = await this.files.find(path);
      if (found?.origin.untracked) return { skip: "not tracked by git, so a fresh clone lacks it" };
      if (found) return { type: "file_exists", path };
    }
    // People write `run.ts` for src/entrypoints/run.ts.
    const tail = onePath.safeParse(`**/${mention.name.replace(/\/$/, "/**")}`).data;
    const glob = tail
      ? this.files.tree.matchOutside([tail]).filter(({ kind }) => kind !== "submodule")
      : [];
    if (!tail || glob.length === 0) return MISSING;
    return { type: "file_exists", path: tail };
  }

  async #script(mention: Mention): Promise<Resolution> {
    const { name } = mention;
    for (const path of definersOf(mention)) {
      const bytes = await this.#read(path);
      if (bytes && (await definesScript(path, bytes, name, this.files))) {
        return { type: "script_exists", name, path };
      }
    }
    return MISSING;
  }

  /** One search finds every source file that holds any of the identifiers. */
  readonly #sources = once(async () => {
    const { tree } = this.files;
    const words = new Set(this.mentions.flatMap((mention) => identifierOf(mention) ?? []));
    const view = tree.uncommitted || !tree.commit ? "--untracked" : tree.commit;
    const search = ["grep", "-lzwF", "--no-color", ...[...words].flatMap((word) => ["-e", word])];
    const hits = await tree.git.records([...search, view, "--", ...SOURCE_PATHSPECS], [0, 1]);
    return hits.map((hit) => (hit.startsWith(`${view}:`) ? hit.slice(view.length + 1) : hit));
  });

  async #symbol(mention: Mention): Promise<Resolution> {
    const word = identifierOf(mention);
    if (!word) return MISSING;
    const { namesMatching, outlineOf } = await import("../symbols/outline.ts");
    const whole = new RegExp(`\\b${word.replaceAll("$", "\\$")}\\b`);
    const found: { path: string; symbol: string }[] = [];
    let used = false;
    for (const path of await this.#sources()) {
      const bytes = await this.#read(path);
      if (!bytes?.includes(word) || !whole.test(bytes.toString())) continue;
      used = true;
      const outline = await outlineOf(this.files, path).catch(() => undefined);
      const names = outline ? namesMatching(outline, mention.name) : [];
      // A bare word is rarely about some object's key that happens to be called so.
      const called = mention.sentence.text.includes(`${mention.name}(`);
      const meant = names.filter((name) => called || name === mention.name.replaceAll("::", "."));
      found.push(...meant.map((symbol) => ({ path, symbol })));
    }
    const named = found.filter(({ path }) => mention.sentence.text.includes(posix.basename(path)));
    const [only, other] = named.length === 1 ? named : found;
    if (only && !other) return { type: "symbol_exists", ...only };
    if (only) return { skip: `defined in ${found.length} places` };
    const asPackage = await this.#package(mention.name);
    return used && asPackage === MISSING
      ? { skip: "in the code, but not as a definition of its own" }
      : asPackage;
  }

  readonly #manifests = once(() =>
    this.files.tree.entries.filter(({ path }) => MANIFEST.test(path)),
  );

  /** Only direct dependencies count: a lockfile lists many ordinary words. */
  async #package(name: string): Promise<Resolution> {
    for (const { path } of this.#manifests()) {
      const bytes = await this.#read(path);
      if (!bytes || !declaresPackage(path, bytes, name)) continue;
      return findPackage(this.files, name).then(
        ({ lockfile }): Resolution => ({ type: "dependency_exists", package: name, lockfile }),
        () => ({ skip: "in no single lockfile" }),
      );
    }
    return MISSING;
  }
}
