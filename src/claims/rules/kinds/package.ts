import { findPackage } from "../../lockfiles/find.ts";
import { declaresPackage } from "../../lockfiles/manifest.ts";
import { cachePer } from "../../memo.ts";
import type { Predicate } from "../../predicates/index.ts";
import type { Mention } from "../reading/reference.ts";
import { isWarnedAgainst } from "../reading/wording.ts";
import type { Repository } from "../repository/repository.ts";
import { type Kind, NOT_FOUND, removed } from "./kind.ts";

const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|Cargo\.toml|Gemfile|requirements[^/]*\.(txt|in))$/;
const listed = cachePer<string[]>();

function declares(path: string, text: string, name: string): boolean {
  try {
    return text.includes(name) && declaresPackage(path, Buffer.from(text), name);
  } catch {
    // A manifest that does not parse, as a test's fixture may not, is taken at its word.
    return text.includes(`"${name}"`);
  }
}

/** Only direct dependencies count: a lockfile lists many ordinary words. */
async function isDeclared(name: string, repository: Repository): Promise<boolean> {
  for (const path of listed(repository, "", () => repository.matching(MANIFEST))) {
    if (declares(path, await repository.text(path), name)) return true;
  }
  return false;
}

export async function proposePackage(
  { name }: Mention,
  repository: Repository,
): Promise<Predicate | string> {
  if (!(await isDeclared(name, repository))) return NOT_FOUND;
  return findPackage(repository.files, name).then(
    ({ lockfile }): Predicate => ({ type: "dependency_exists", package: name, lockfile }),
    () => "in no single lockfile",
  );
}

/** A dependency. It looks like any word, so it is dead only if a manifest listed it when the rule was written. */
export const dependency: Kind = {
  noun: "package",
  inCode: (name) => (/^(@[\w.-]+\/)?[a-z][\w.-]+$/.test(name) ? [{ name }] : []),
  words: ({ name }) => [name.slice(name.indexOf("/") + 1)],
  propose: proposePackage,

  async judge(mention, repository) {
    const { name, example } = mention;
    const { code, past } = repository;
    if (isWarnedAgainst(name, mention.sentence.text)) return undefined;
    if (name.startsWith("@") ? await isDeclared(name, repository) : await code.has(name, "code"))
      return undefined;
    const versions = await past.versionsAt(
      await past.writtenAt(mention),
      await past.changed(MANIFEST),
    );
    for (const { path, before } of versions) {
      if (!declares(path, await past.text(before), name)) continue;
      // A package of the repository itself is alive though nothing depends on it.
      const manifests = await Promise.all(
        repository.paths.named("package.json").map((each) => repository.text(each)),
      );
      if (manifests.some((text) => text.includes(`"${name}"`))) return undefined;
      for (const change of await past.changesTo(path)) {
        if (declares(path, await past.text(change.before), name))
          return removed(change, `removed it from ${path}`, !example);
      }
    }
    return undefined;
  },
};
