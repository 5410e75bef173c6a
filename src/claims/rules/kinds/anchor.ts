import { unescape as percentDecoded } from "node:querystring";
import type { Reference } from "../reading/reference.ts";
import { nearMiss } from "../repository/spelling.ts";
import type { Kind } from "./kind.ts";
import { linkedFile } from "./path.ts";
import { placesOf } from "./path-fault.ts";

function read(text: string): Reference[] {
  const [, file = "", part] = /^(?:mdc:)?([^#\s:]*)#([^#\s]+)$/.exec(text) ?? [];
  const markdown = file === "" || /\.(md|mdc|markdown)$/i.test(file);
  return part && markdown && !/^(L\d|top$)/.test(part) ? [{ name: `${file}#${part}` }] : [];
}

/** The anchors of a Markdown file, as GitHub makes them from headings and as HTML sets them. */
function anchorsIn(text: string): string[] {
  const headings = text.matchAll(/^[ >]*#{1,6}\s+(.+)|^(\S.*)\n(?:=+|-+)\s*$/gm);
  const slugs = [...headings].map(([, hashed, underlined = ""]) =>
    (hashed ?? underlined)
      .replace(/\]\([^)]*\)|\{#.*\}/g, "")
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  const ids = [...text.matchAll(/(?:\b(?:id|name)=["']|\{#)([^"'}]+)/g)].map(([, id = ""]) => id);
  return [...slugs, ...ids];
}

const lettersOf = (part: string) =>
  percentDecoded(part)
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** A heading in a Markdown file: `guide.md#release`. */
export const anchor: Kind = {
  noun: "anchor",
  inLink: read,
  inProse: (_, text) =>
    [...text.matchAll(/(?<=^|[\s`])[\w./-]+\.md#[\p{L}\p{N}_-]+/gu)].flatMap(([each]) =>
      read(each),
    ),

  async judge(mention, repository) {
    const [target = "", part = ""] = mention.name.split("#");
    const name = linkedFile(target)?.name;
    const places = name
      ? [...placesOf({ ...mention, name }, repository), ...repository.paths.endingIn(name)]
      : [mention.file];
    const file = places.find((place) => repository.files.tree.get(place));
    // A missing file is a finding of its own.
    if (!file || mention.example) return undefined;
    const anchors = anchorsIn(await repository.text(file));
    // Renderers differ on punctuation, and number a heading that occurs twice.
    const wanted = [part, part.replace(/-\d$/, "")].map(lettersOf);
    if (anchors.some((each) => wanted.includes(lettersOf(each)))) return undefined;
    const longer = anchors.filter((each) => each.includes(part));
    const right = nearMiss(part, anchors) ?? (longer.length === 1 ? longer[0] : undefined);
    const suggestion = right && `${target}#${right}`;
    return { certain: true, problem: `matches no heading in ${file}`, was: file, suggestion };
  },
};
