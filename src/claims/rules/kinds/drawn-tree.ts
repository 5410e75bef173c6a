import { posix } from "node:path";
import { cachePer } from "../../memo.ts";
import type { Mention, Reference } from "../reading/reference.ts";
import { parentOf, within } from "../repository/paths.ts";
import type { Repository } from "../repository/repository.ts";
import type { CodeBlock, Kind } from "./kind.ts";
import { judgePath, wordsOfPath } from "./path-fault.ts";

const ROW = /^([\s│|├└─┬`+\\>-]*)([\p{L}\p{N}_.@*/[\](){}<>…,+-]+)(.*)$/u;
const BRANCH = /[├└]|[|`+\\]--/;
const NOT_THERE =
  /generated|ignored|optional|planned|future|todo|if (needed|any)|created|runtime|removed/i;

/** Each entry of the drawing as a path, with all of its entries in `owner`, one on a line. */
function read({ lines, language, source }: CodeBlock): Reference[] {
  if (!/^(|text|txt|plain|plaintext|tree|bash|sh|shell|console)$/.test(language)) return [];
  const rows = lines.flatMap((sentence) => {
    const start = source.lastIndexOf("\n", sentence.start) + 1;
    const [, indent = "", name, rest = ""] = ROW.exec(source.slice(start, sentence.end)) ?? [];
    const entry = name && (name.endsWith("/") || /^(\s*$|\s+[#(←<—–/-]|\s\s)/.test(rest));
    return entry ? [{ sentence, indent, name, rest }] : [];
  });
  const drawn = rows.some(({ indent }) => BRANCH.test(indent));
  const pathLike = rows.filter(({ name }) => /\/$|\.\w+$/.test(name));
  const indented =
    rows.some(({ name }) => name.endsWith("/")) && pathLike.length * 2 > lines.length;
  if (!drawn && !indented) return [];
  const open: { depth: number; path: string }[] = [];
  const entries = rows.flatMap(({ sentence, indent, name, rest }) => {
    while ((open.at(-1)?.depth ?? -1) >= indent.length) open.pop();
    const path = posix.join(open.at(-1)?.path ?? "", name).replace(/^\//, "");
    open.push({ depth: indent.length, path });
    const real = /\p{L}/u.test(name) && !NOT_THERE.test(rest);
    return real ? [{ name: path, written: name, sentence }] : [];
  });
  const owner = entries.map(({ name }) => name).join("\n");
  return entries.map((entry) => ({ ...entry, owner }));
}

/** The folder that the drawing shows: the one under which most of its entries are found. */
function fit(mention: Mention, repository: Repository) {
  const { paths } = repository;
  const entries = (mention.owner ?? "").split("\n");
  const [top = ""] = entries;
  const stemOf = (entry: string) => entry.replace(/\/$/, "");
  const above = entries.slice(0, 3).flatMap((entry) =>
    paths
      .endingIn(stemOf(entry))
      .slice(0, 20)
      .map((path) => stemOf(path.slice(0, -stemOf(entry).length))),
  );
  const folders = [...repository.homesOf(mention), ...repository.foldersNear(mention), ...above];
  // The top line may be the name of the checkout, which is no folder in it.
  const cuts = entries.every((entry) => entry.startsWith(top)) ? [0, stemOf(top).length + 1] : [0];
  const readings = cuts.flatMap((cut) =>
    [...new Set(folders)].map((folder) => {
      const place = (entry: string) => within(folder, entry.slice(cut)) ?? "";
      const counted = entries.slice(cut ? 1 : 0);
      const found = counted.filter((entry) => paths.has(place(entry))).length;
      return { place, found, share: found / counted.length };
    }),
  );
  return readings.reduce((best, each) => (each.found > best.found ? each : best));
}

const fits = cachePer<ReturnType<typeof fit>>();

/** An entry of a folder tree that is drawn with `├──`, or by indentation alone. */
export const drawnTree: Kind = {
  noun: "path",
  inBlock: read,
  words: wordsOfPath,

  async judge(mention, repository) {
    const key = `${mention.file} ${mention.sentence.block.start}`;
    const { place, share } = fits(repository, key, () => fit(mention, repository));
    const path = place(mention.name);
    if (repository.paths.has(path)) return undefined;
    // What is drawn inside a missing folder is not reported again.
    const parent = mention.name.slice(0, -mention.written.length);
    if (parent && !repository.paths.has(place(parent))) return undefined;
    const name = path + (mention.name.endsWith("/") ? "/" : "");
    // A drawing that is mostly not there shows some other project, or a pattern to follow.
    const weight = share < 0.5 ? "faint" : share >= 0.75 && parentOf(path) ? "firm" : undefined;
    const fault = await judgePath(
      {
        ...mention,
        name: `./${name}`,
        file: mention.file,
        folder: posix.relative(`/${parentOf(mention.file)}`, "/") || undefined,
        nearby: [],
        weight,
      },
      repository,
    );
    return fault && { ...fault, name };
  },
};
