import { posix } from "node:path";
import type { RulesDocument } from "./documents.ts";
import type { Sentence } from "./sentences.ts";

/** Something that a rules file names. A `word` may turn out to be a symbol or a package. */
export interface Mention {
  kind: "path" | "script" | "target" | "word" | "url";
  name: string;
  file: string;
  sentence: Sentence;
  /** The folder that the name is relative to, if not to the root. */
  folder: string;
  /** Why it is no name to watch, whatever the repository holds. */
  skip?: string;
}

type Found = Pick<Mention, "kind" | "name"> & { folder?: string };

const PLACEHOLDER =
  /[<>{}$…]|\.\.\.(\/|$)|\bpath\/to\b|\byour[-_]|\bX{3,}\b|^https?:\/\/([^/]*\.)?(example(\.\w+)?|localhost)([:/]|$)/i;
const PAST =
  /\b(no longer|formerly|previously|(was|were|been) (removed|deleted|renamed|replaced))\b/i;
const REJECTED = /\b(not|instead of|rather than|(not|n't|never) (use|add|create|recreate))\s*$/i;
const SHELLS = /^(|sh|bash|zsh|fish|shell|console|terminal|powershell|cmd)$/i;
const WORD = /^(@[\w.-]+\/)?[A-Za-z_][\w.:-]*$/;
const PATH = /^[^\s:=()'"`|@~/-][^\s:='"`|]*$/;
/** What these run is the package manager's own command, and no script. */
const BUILT_IN =
  /^(add|install|i|ci|remove|update|up|upgrade|exec|dlx|x|init|create|publish|pack|link|why|audit|outdated|workspaces?)$/;

function scriptsIn([program = "", ...rest]: string[]): Found[] {
  if (program === "make") {
    const at = rest.indexOf("-C");
    const names = rest.filter(
      (word, index) => /^[a-z_<][^=]*$/i.test(word) && (at < 0 || index !== at + 1),
    );
    const folder = at < 0 ? undefined : rest[at + 1];
    return rest.includes("-f") ? [] : names.map((name) => ({ kind: "target", name, folder }));
  }
  if (!/^(npm|pnpm|yarn|bun)$/.test(program)) return [];
  // With one of these, the script belongs to some other package.
  if (rest.some((word) => /^(-w|-F|-C|-r|--(workspaces?|filter|prefix|cwd|dir))(=|$)/.test(word)))
    return [];
  const [verb = "", name] = rest.filter((word) => !word.startsWith("-"));
  if (verb === "run" || verb === "run-script") return name ? [{ kind: "script", name }] : [];
  const implied = program === "npm" ? /^(test|start)$/.test(verb) : program !== "bun";
  return implied && verb && !BUILT_IN.test(verb) ? [{ kind: "script", name: verb }] : [];
}

/** What a command line names. `place.folder` follows its `cd`s. */
function inCommand(line: string, place: { folder: string }): Found[] {
  const commands = line
    .replace(/^[$>] /, "")
    .replace(/(^|\s)#.*/, "")
    .split(/&&|\|\|?|;/);
  return commands.flatMap((command) => {
    const words = command
      .trim()
      .split(/\s+/)
      .filter((word) => !/^[A-Z_]+=/.test(word));
    if (words[0] === "cd") {
      place.folder = posix.join(place.folder, words[1] ?? "");
      return [];
    }
    const paths = words.filter((word) => PATH.test(word) && /\w\/.*\w/.test(word));
    return [...scriptsIn(words), ...paths.map((name): Found => ({ kind: "path", name }))].map(
      (found) => ({ ...found, folder: posix.join(place.folder, found.folder ?? "") }),
    );
  });
}

function inCode(code: string, folder: string): Found[] {
  if (/^https?:\/\/\S+$/.test(code)) return [{ kind: "url", name: code }];
  const callee = /^([\w$.:]+)\(.*\)$/.exec(code)?.[1];
  if (callee) return [{ kind: "word", name: callee }];
  if (/\s/.test(code)) return inCommand(code, { folder });
  const [path = ""] = code.split(/#|::|:(?=\d)/);
  if (PATH.test(path) && /[/.]/.test(path)) return [{ kind: "path", name: path }];
  return WORD.test(code) ? [{ kind: "word", name: code }] : [];
}

function inLink(target: string): Found[] {
  if (/^https?:/i.test(target)) return [{ kind: "url", name: target }];
  const [path = ""] = target.split(/[#?]/);
  if (path === "" || /^[a-z]+:/i.test(path)) return [];
  const name = path.replace(/(%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
  return [{ kind: "path", name: name.replace(/^\//, "") }];
}

/** Outside code, only URLs and paths to files are unmistakable. */
function inProse(text: string): Found[] {
  return text
    .replace(/`[^`]*`|\]\([^)]*\)|<[^>]*>/g, " ")
    .split(/\s+/)
    .map((word) => word.replace(/^[(["'*]+|[)\]"'*.,;:!?]+$/g, ""))
    .flatMap((name): Found[] => {
      if (/^https?:\/\/./.test(name)) return [{ kind: "url", name }];
      return /^[\w.-]+\/([\w.-]+\/)*([\w.-]+\.\w+)?$/.test(name) ? [{ kind: "path", name }] : [];
    });
}

function reasonToSkip({ kind, name }: Found, { text }: Sentence): string | undefined {
  if (PLACEHOLDER.test(name)) return "a placeholder";
  const prose = text.replace(/`[^`]*`/g, "");
  const branchLike = kind !== "script" && kind !== "target" && !/\.\w+$/.test(name);
  const aboutBranches =
    /\bbranch(es)?\b/i.test(prose) || /\bgit (checkout|switch|push|rebase|merge)\b/.test(text);
  if (branchLike && aboutBranches) return "probably a branch name";
  const before = text.slice(0, Math.max(0, text.indexOf(`\`${name}`)));
  return PAST.test(prose) || REJECTED.test(before) ? "named as past or unwanted" : undefined;
}

/** Every name in a rules file, in order. */
export function mentionsIn({ path: file, sentences }: RulesDocument): Mention[] {
  const home = posix.dirname(file);
  const place = { folder: home, block: -1 };
  return sentences.flatMap((sentence) => {
    const { block, spans, text } = sentence;
    if (place.block !== block.start) Object.assign(place, { folder: home, block: block.start });
    const found =
      block.kind === "code"
        ? SHELLS.test(block.language ?? "")
          ? inCommand(text, place)
          : []
        : [
            ...spans.flatMap(({ kind, value }) =>
              kind === "code" ? inCode(value.trim(), home) : inLink(value),
            ),
            ...inProse(text),
          ];
    const distinct = new Map(found.map((each) => [`${each.kind} ${each.name}`, each]));
    return [...distinct.values()].map((each) => ({
      ...each,
      folder: each.folder ?? home,
      file,
      sentence,
      skip: reasonToSkip(each, sentence),
    }));
  });
}
