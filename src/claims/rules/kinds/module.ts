import { posix } from "node:path";
import type { Mention, Reference } from "../reading/reference.ts";
import { parentOf } from "../repository/paths.ts";
import type { Repository } from "../repository/repository.ts";
import type { Fault, Kind } from "./kind.ts";
import { judgePath } from "./path-fault.ts";

/** The folder of the repository's own Python package that a dotted name starts with. */
export function packageOf(name: string, { paths }: Repository): string | undefined {
  return paths
    .named(name.split(".")[0] ?? "")
    .filter(
      (folder) =>
        !/(^|\/)(tests?|examples?|docs)\//.test(folder) &&
        !paths.has(posix.join(parentOf(folder), "__init__.py")),
    )
    .find((folder) =>
      paths
        .childrenOf(folder)
        .some((child) => child.endsWith(".py") || paths.has(`${folder}/${child}/__init__.py`)),
    );
}

async function judgePython(mention: Mention, repository: Repository): Promise<Fault | undefined> {
  const folder = packageOf(mention.name, repository);
  const top = parentOf(folder ?? "");
  const path = posix.join(top, ...mention.name.split("."));
  // A package can be spread over several folders, and a test is run as `module.Class`.
  const found = (each: string) => repository.paths.endingIn(each).length > 0;
  const tail = mention.name.replace(/\.[A-Z].*/, "").replaceAll(".", "/");
  if (["", ".py", ".pyi", ".pyx"].some((ending) => found(tail + ending))) return undefined;
  const weight = folder ? "firm" : "faint";
  const fault = await judgePath(
    { ...mention, name: `/${path}.py`, written: mention.name, weight },
    repository,
  );
  const suggestion = fault?.suggestion
    ?.replace(/\.py$/, "")
    .slice(top ? top.length + 1 : 0)
    .replaceAll("/", ".");
  return fault && { ...fault, suggestion, replacement: undefined };
}

/** The file that an example imports. The example could be anywhere, so only the end of its path counts. */
function judgeFile(
  mention: Mention,
  repository: Repository,
): Promise<Fault | undefined> | undefined {
  const { paths } = repository;
  const tail = mention.name.replace(/^([@~]\/|(\.\.?\/)+)/, "");
  const stem = tail.replace(/\.[cm]?[jt]sx?$/, "");
  const endings = ["", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".mts", ".d.ts", ".vue", ".rb"];
  if (endings.some((ending) => paths.endingIn(stem + ending).length > 0)) return undefined;
  const [top = "", ...rest] = tail.split("/");
  const rooted = rest.length > 0 && paths.named(top).some(paths.isFolder);
  const name = /\.(css|json|svg|h|hpp|vue)$/.test(tail) ? tail : `${stem}.*`;
  const judged = judgePath({ ...mention, name, weight: rooted ? undefined : "faint" }, repository);
  return judged.then((fault) => {
    if (fault?.was) return { ...fault, replacement: undefined };
    const beside = rooted && paths.endingIn(parentOf(tail)).some(paths.isFolder);
    return beside && !mention.example
      ? repository
          .ignores([tail])
          .then((built) => (built ? undefined : { certain: false, problem: "does not exist" }))
      : undefined;
  });
}

function inLine(text: string, language: string): Reference[] {
  const python =
    /^(py|python3?)$/.test(language) && /^(?:from|import) ([a-z_][\w]*\.[\w.]+)/.exec(text)?.[1];
  if (python) return [{ name: python, owner: "python" }];
  const [, file] =
    /(?:\bfrom|^import|\brequire\(|\bimport\() ?["']((?:\.\.?|[@~])\/[^"'?]+)["']/.exec(text) ??
    /^(?:#include|require_relative) ["']([^"']+)["']/.exec(text) ??
    [];
  return file ? [{ name: file }] : [];
}

/** A module of the repository that a command runs or an example imports: `python -m lib.oven`. */
export const module: Kind = {
  noun: "module",
  inCommand({ words: [program = "", option, name = ""] }) {
    const runs = /^python[\d.]*$/.test(program) && option === "-m" && /^\w+(\.\w+)+$/.test(name);
    return runs ? [{ name, owner: "python" }] : [];
  },
  inBlock: ({ lines, language }) =>
    lines.flatMap((sentence) =>
      inLine(sentence.text, language).map((each) => ({ ...each, sentence })),
    ),
  judge: async (mention, repository) =>
    mention.owner === "python" ? judgePython(mention, repository) : judgeFile(mention, repository),
};
