import * as z from "zod/mini";
import { realPath } from "../disk.ts";
import { recordPath } from "../store/paths.ts";
import { fail, pass } from "../verdict.ts";
import { type Definition, some } from "./definition.ts";
import { claimId, onePath, origin } from "./fields.ts";
import { EVIDENCE, eachPath, type Flag } from "./flags.ts";

export const schema = z
  .strictObject({
    type: z.literal("superseded_by"),
    path: z.optional(onePath),
    claim: z.optional(claimId),
    pin: z.optional(z.strictObject(origin)),
  })
  .check(z.refine(({ path, claim }) => !path !== !claim, "give either path or claim"));

const CLAIM: Flag = {
  usage: "--claim <id>",
  help: "the id that a replacement will have, for superseded_by",
};

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { superseded_by: "a named replacement, a file or a claim, does not exist yet" },
  unknownWhen: "the files cannot be listed",
  follows: "files",
  typed: {
    flags: [EVIDENCE, CLAIM],
    needs: "--evidence PATH or --claim ID",
    build(given) {
      const claim = given.text(CLAIM);
      return [...(claim ? [{ claim }] : []), ...eachPath.build(given)];
    },
  },
  describe: ({ path, claim }) => `until ${path ?? `claim ${claim}`} exists`,

  async pin(predicate, context) {
    return { ...predicate, pin: predicate.path ? (await context.files()).origin() : {} };
  },

  async check({ path, claim = "", pin }, context) {
    const files = await context.files();
    if (path === undefined) {
      const record = recordPath(claim);
      const exists = files.tree.get(record) ?? realPath(files.diskRoot(), record);
      return exists ? fail(`its replacement, claim ${claim}, exists`) : pass();
    }
    const found = await files.find(path);
    if (found) return fail(`its replacement ${some(found.paths)} exists`, found.paths);
    if (pin?.commit) files.tree.assertListed();
    return pass();
  },
};
