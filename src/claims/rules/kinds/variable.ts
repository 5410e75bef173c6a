import type { Repository } from "../repository/repository.ts";
import type { Kind } from "./kind.ts";
import { symbol } from "./symbol.ts";
import { hasLiveSibling, judgeWord } from "./word-fault.ts";

const read = (text: string) => {
  const name = /^(?:\$\{?|process\.env\.)?([A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\}?(?:=.*)?$/.exec(
    text,
  )?.[1];
  return name ? [{ name }] : [];
};

/** Other tools read these, whether or not the code mentions them. */
const BORROWED =
  /^(GIT|GITHUB|GH|NODE|NPM|CARGO|RUST|JAVA|DOTNET|XDG|LC|LD|CMAKE|CGO|UV|PIP|RAILS|DOCKER|CLAUDE)_|_PROXY$|SAN_OPTIONS$|^NO_COLOR$/;

const prefixOf = (name: string) => name.slice(0, name.indexOf("_"));
const restOf = (name: string) => name.slice(name.indexOf("_") + 1);

const NAMING_MANIFESTS = [
  "package.json",
  "pyproject.toml",
  "Cargo.toml",
  "composer.json",
  "go.mod",
];

/** Whether a manifest at the root gives the project this name, apart from letter case. */
async function isProjectName(word: string, repository: Repository): Promise<boolean> {
  const texts = await Promise.all(NAMING_MANIFESTS.map((path) => repository.text(path)));
  return texts.some((text) => {
    const name = /(?:"name": *"|^name *= *"|^module +)([^"\s]+)/m.exec(text)?.[1];
    return name?.toUpperCase().split("/").includes(word);
  });
}

/** An environment variable or a constant: `KILN_URL`. */
export const variable: Kind = {
  noun: "variable",
  inCode: read,
  inCommand: ({ words: [program, setting = ""] }) => (program === "export" ? read(setting) : []),
  words: ({ name }) => [name, prefixOf(name), restOf(name)],
  propose: symbol.propose,

  async judge(mention, repository) {
    const { name } = mention;
    const { code, paths } = repository;
    if (paths.stems().has(name) || BORROWED.test(name)) return undefined;
    return judgeWord(name, mention, repository, {
      useIsEnough: true,
      async looksOwn() {
        // A library may build `KILN_BASE_URL` from a prefix and a setting called `base_url`.
        const rest = restOf(name);
        if (rest.includes("_") && (await code.has(rest, "code", "variant"))) return false;
        const prefix = prefixOf(name);
        if (repository.shallow) return code.has(prefix, "code", "variant");
        return (
          (await isProjectName(prefix, repository)) ||
          hasLiveSibling(mention, repository, (other) => other.startsWith(`${prefix}_`))
        );
      },
    });
  },
};
