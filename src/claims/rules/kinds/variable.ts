import type { Kind } from "./kind.ts";
import { symbol } from "./symbol.ts";
import { judgeWord } from "./word-fault.ts";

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
      // A library may build `KILN_BASE_URL` from a prefix and a setting called `base_url`.
      looksOwn: async () =>
        (await code.has(prefixOf(name), "code", "variant")) &&
        !(restOf(name).includes("_") && (await code.has(restOf(name), "code", "variant"))),
    });
  },
};
