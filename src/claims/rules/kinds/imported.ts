import { cachePer } from "../../memo.ts";
import type { Reference } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import type { CodeBlock, Kind } from "./kind.ts";
import { packageOf } from "./module.ts";
import { manifestsOf } from "./package-script.ts";
import { judgeWord } from "./word-fault.ts";

/** Each gives the module and the names that are taken from it. */
const IMPORTS = [
  /^import (?:type )?(?:\w+, )?\{(?<names>[^}]*)\} from ["'](?<owner>[^"']+)/gm,
  /^from (?<owner>[\w.]+) import (?<names>\([^)]*\)|.*)/gm,
  /^use (?<owner>\w+(?:::\w+)*)::(?<names>\{[^;]*\}|\w+);/gm,
  /^use (?<owner>\w+(?:\\\w+)*)\\(?<names>\w+);/gm,
  /^import (?:static )?(?<owner>[a-z]+(?:\.\w+)+)\.(?<names>[A-Z]\w+);?$/gm,
];

function read({ lines }: CodeBlock): Reference[] {
  const text = lines.map((line) => line.text.replace(/\s(\/\/|#).*/, "")).join("\n");
  return IMPORTS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(({ groups, index }) => {
    const rest = lines.slice(text.slice(0, index).split("\n").length - 1);
    const names =
      groups?.names?.replace(/\bas \w+|\b(type|self)\b/g, "").match(/[A-Za-z_]\w{2,}/g) ?? [];
    return names.map((name) => ({
      name,
      owner: groups?.owner,
      sentence: rest.find((line) => line.text.includes(name)),
    }));
  });
}

const ownNames = cachePer<Promise<Set<string>>>();

/** Whether a module is the repository's own, and not a dependency. */
async function isOwn(owner: string, repository: Repository): Promise<boolean> {
  const packages = await ownNames(repository, "", async () => {
    const crates = await Promise.all(
      repository.paths.named("Cargo.toml").map((path) => repository.text(path)),
    );
    return new Set([
      "crate",
      ...crates.map((text) => /^name\s*=\s*"(.*)"/m.exec(text)?.[1]?.replaceAll("-", "_") ?? ""),
      ...(await manifestsOf(repository)).map(({ manifest }) => String(manifest.name)),
    ]);
  });
  const [top = ""] = /^@[^/]+\/[^/]+|^[^/:]+/.exec(owner) ?? [];
  const folder = owner.replace(/[.\\]/g, "/").replace(/^App\b/, "app");
  return (
    /^[@~]\//.test(owner) ||
    packages.has(top) ||
    packageOf(owner, repository) !== undefined ||
    (/^[\w.\\]+[.\\]\w+$/.test(owner) &&
      repository.paths.endingIn(folder).some(repository.paths.isFolder))
  );
}

/** A name that a code example imports: `use kiln::{Timer}`. */
export const imported: Kind = {
  noun: "symbol",
  inBlock: read,
  words: ({ name }) => [name],

  async judge(mention, repository) {
    const { name, owner = "" } = mention;
    if (repository.paths.stems().has(name) || (await repository.code.has(name, "code")))
      return undefined;
    const own = await isOwn(owner, repository);
    // Code is usually introduced as an example, and its imports have to work all the same.
    const example = /^(my|your|foo|some)/i.test(name);
    return judgeWord(name, { ...mention, example, weight: own ? undefined : "faint" }, repository, {
      looksOwn: async () => own,
    });
  },
};
