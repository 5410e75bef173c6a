import { posix } from "node:path";
import { onePath } from "../../predicates/fields.ts";
import type { Reference } from "../reading/reference.ts";
import { type Kind, NOT_FOUND } from "./kind.ts";
import { judgePath, placesOf, wordsOfPath } from "./path-fault.ts";

const PATH = /^(?![~-])[\p{L}\p{N}_.@+*/[\](){},<>$%…-]+$/u;
/** Without a slash, only these tell `run.ts` from `Session.refresh`. */
const FILE =
  /.\.([cm]?[jt]sx?|json[c5l]?|ya?ml|toml|md[cx]?|txt|rst|py[i]?|rb|erb|rake|go|rs|java|kts?|gradle|scala|cs|csproj|slnx?|props|fs|swift|exs?|heex|erl|php|c|cc|cpp|h|hpp|mm|sh|bash|ps1|bat|sql|proto|graphql|html|css|scss|vue|svelte|astro|xml|ini|cfg|conf|lock|lua|zig|dart|nix|tf|mk|cmake|pkl|plist|mod|properties|example|prisma)$|^(Make|Docker|Just|Gem|Rake|Proc|Task)file$|^\.[\w-]+(rc|ignore)$/;
/** Nearly every word of prose fails this, and so is spared the full reading. */
const MAY_BE_PATH = /\/|\..|file/;
/** Programs whose arguments need not exist yet, or any more. */
const MAKES_FILES =
  /^(mkdir|touch|rm|cp|mv|ln|tee|curl|wget|echo|git|gh|tar|unzip|export|npx|brew|helm|ollama|composer|pip3?)$/;
const OUTPUT_OPTION = /^(-o|-B|--?(out|dest|target|report|log|save|cov)\S*)$/;

/** `lib/{a,b}.ts` as lib/a.ts and lib/b.ts. */
export function expandBraces(text: string): string[] {
  const [, start, choices, end] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(text) ?? [];
  if (choices === undefined || text.split("{").length > 4) return [text];
  return choices.split(",").flatMap((choice) => expandBraces(`${start}${choice.trim()}${end}`));
}

function read(text: string, weight?: Reference["weight"]): Reference[] {
  const [raw = ""] = text.split(/#|::|:(?=\w)(?<=\.\w+:)/);
  const written = raw.replace(/^@(?=.*\.\w+$)/, "");
  const path = /^[\w.-]+(\\[\w.-]+)+\.\w+$/.test(written) ? written.replaceAll("\\", "/") : written;
  if (
    !PATH.test(path) ||
    /^@|^\w+\(|^[^/]*\.(com|org|io|dev|net|ai)\/|\/\/|^[^\p{L}]*$/u.test(path)
  )
    return [];
  const names = expandBraces(path).filter(
    (name) => name.includes("/") || FILE.test(name) || /[-_]\w+\.\*$/.test(name),
  );
  return names.map((name) => ({ name, written, weight }));
}

/** The file that a link leads to, if it is one of the repository's. */
export function linkedFile(target: string): Reference | undefined {
  const [written = ""] = target.replace(/^mdc:/, "").split(/[#?]/);
  if (written === "" || /^([a-z][\w+.-]*:|\/\/|~|www\.)/i.test(written)) return undefined;
  const name = written.replace(/(%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
  // A link without a slash or an extension, such as `(url)`, stands for one.
  return {
    name: name.replace(/:\d+$/, ""),
    written,
    weight: /\.\w+(:\d+)?$|\/$/.test(name) ? "firm" : undefined,
  };
}

export const path: Kind = {
  noun: "path",
  inCode: (code) => read(code),
  inLink: (target) => [linkedFile(target) ?? []].flat(),
  inProse: (prose) =>
    prose.split(/[\s|—]+/).flatMap((word) => {
      if (!MAY_BE_PATH.test(word)) return [];
      const bold = /^\(?(\*\*|__)/.test(word);
      const bare = word.replace(
        /^[(["']*(\*\*?(?![/.])|__(?=.*\/.*__))?|(?<![/])[)\]"'*.,;:!?]+$|(?<=\/)(\*\*)?[)"'.,;:]*$/g,
        "",
      );
      const name = bold ? bare.replace(/__$/, "") : bare;
      if (/^@[\w./-]+\.(md|mdc|txt|json|ya?ml|toml)$|^@[\w./-]+\/[\w-]+\.\w+$/.test(name))
        return read(name, "firm");
      // "and/or" and "Node.js" are prose.
      if (name.includes("/"))
        return read(name, bold || FILE.test(name) || name.endsWith("/") ? undefined : "faint");
      return read(name, bold ? undefined : "faint");
    }),
  inCommand: ({ words }) =>
    MAKES_FILES.test(words[0] ?? "")
      ? []
      : words.flatMap((word, at) => {
          if (OUTPUT_OPTION.test(words[at - 1] ?? "")) return [];
          const path = word.replace(/\/\.\.\.$/, "/");
          return read(path, path.includes("/") ? undefined : "faint");
        }),
  words: wordsOfPath,
  judge: judgePath,

  async propose(mention, repository) {
    if (mention.sentence.text === `@${mention.written}`) return "an import, which is no rule";
    for (const place of placesOf(mention, repository)) {
      const path = onePath.safeParse(place).data;
      if (!path) continue;
      const found = await repository.files.find(path);
      if (found?.origin.untracked) return "not tracked by git, so a fresh clone lacks it";
      if (found) return { type: "file_exists", path };
    }
    const name = posix.normalize(mention.name);
    const [match] = repository.paths.endingIn(name.replace(/\/$/, ""));
    const tail = match && onePath.safeParse(`**/${name.replace(/\/$/, "/**")}`).data;
    return tail ? { type: "file_exists", path: tail } : NOT_FOUND;
  },
};
