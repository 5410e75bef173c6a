import { FRONT_MATTER_LANGUAGE } from "../reading/sentences.ts";
import type { Kind } from "./kind.ts";
import { expandBraces } from "./path.ts";
import { judgePath, placesOf, wordsOfPath } from "./path-fault.ts";

/** The front matter's `globs`, `applyTo` or `paths`. If they match nothing, no tool applies the rule. */
export const globs: Kind = {
  noun: "path",
  words: wordsOfPath,

  inBlock({ lines, language }) {
    let key = "";
    const all = (language === FRONT_MATTER_LANGUAGE ? lines : []).flatMap((sentence) => {
      const [, name, value = ""] = /^(?:([\w-]+):|- )?\s*(.*)$/.exec(sentence.text) ?? [];
      key = name ?? key;
      if (!/^(globs|applyTo|paths|fileMatchPattern)$/.test(key)) return [];
      const patterns = value.replace(/\s#.*|^\[|\]$/g, "").match(/(\{[^}]*\}|[^,\s"'])+/g) ?? [];
      return patterns
        .filter((written) => /^[^!].*\w/.test(written) && written !== "null")
        .map((written) => ({ name: written.replace(/\{([^}]*)\}/g, "*"), written, sentence }));
    });
    const owner = all.map(({ written }) => written).join("\n");
    return all.map((each) => ({ ...each, owner }));
  },

  async judge(mention, repository) {
    const { paths } = repository;
    const choices = expandBraces(mention.written);
    const matches = (name: string) =>
      placesOf({ ...mention, name }, repository).some((place) => paths.has(place)) ||
      paths.endingIn(name).length > 0;
    // Braces list what may occur, so one match among them is enough.
    if (choices.some(matches)) return undefined;
    const [name = ""] = choices;
    const weight = name.startsWith("*") ? undefined : "firm";
    const fault = await judgePath({ ...mention, name, weight, example: false }, repository);
    // `*.ts, *.tsx` lists what may occur too. `owner` has all of the rule's globs, one on a line.
    const applies = () => (mention.owner ?? "").split("\n").flatMap(expandBraces).some(matches);
    const quiet = weight || mention.general || applies();
    const unmatched = quiet ? undefined : { certain: false, problem: "matches no file" };
    const found = fault ?? unmatched;
    return found && { ...found, name: mention.written };
  },
};
