import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import type { Files } from "../files.ts";
import type { Fault } from "./kinds/kind.ts";
import type { KindedMention } from "./reading/mentions.ts";
import { survey } from "./survey.ts";

/** A name that could not be looked up. */
export interface UncheckedName {
  name: string;
  path: string;
  line: number;
  reason: string;
}

export interface Judged {
  mention: KindedMention;
  fault: Fault;
}

/** A skill is often written for any project, and then its names are not this repository's. */
const isSkill = (file: string) => /(^|\/)(skills\/|SKILL\.md$)/.test(file);

/** Judges mentions in one view of the files. */
export async function judge(
  mentions: KindedMention[],
  files: Files,
  context: Context,
  base?: string,
): Promise<{ faults: Judged[]; unchecked: UncheckedName[]; shallow: boolean }> {
  const watched = mentions.filter(({ skip, kind }) => !skip && kind.judge);
  const repository = await survey(watched, files, context, { base });
  const unchecked: UncheckedName[] = [];
  const results = await Promise.all(
    watched.map(async (mention): Promise<Judged[]> => {
      const { name, file: path, line, kind } = mention;
      const general =
        isSkill(path) &&
        !(
          mention.weight === "firm" &&
          mention.sentence.block.kind !== "code" &&
          kind.noun !== "script"
        );
      try {
        const fault = await kind.judge?.(
          general ? { ...mention, example: true, general } : mention,
          repository,
        );
        return fault ? [{ mention, fault }] : [];
      } catch (error) {
        unchecked.push({ name, path, line, reason: messageOf(error) });
        return [];
      }
    }),
  );
  // Two kinds can read one name, as in an import of a class.
  const keyOf = ({ mention: { file, line, name } }: Judged) => `${file}:${line} ${name}`;
  const all = results.flat();
  const faults = all.filter((each) => all.find((other) => keyOf(other) === keyOf(each)) === each);
  return { faults, unchecked, shallow: repository.shallow };
}
