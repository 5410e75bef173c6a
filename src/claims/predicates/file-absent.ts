import * as z from "zod/mini";
import { fail, pass } from "../verdict.ts";
import { type Definition, some } from "./definition.ts";
import { onePath, origin } from "./fields.ts";
import { eachPath } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("file_absent"),
  path: onePath,
  pin: z.optional(z.strictObject(origin)),
});

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { file_absent: "a path or glob still matches nothing" },
  unknownWhen: "the files cannot be listed, or the path is a link out of the repository",
  follows: "files",
  typed: eachPath,
  describe: ({ path }) => `no ${path}`,

  async pin(predicate, context) {
    return { ...predicate, pin: (await context.files()).origin() };
  },

  async check({ path, pin }, context) {
    const files = await context.files();
    const found = await files.find(path);
    if (found) return fail(`${some(found.paths)} exists`, found.paths);
    if (pin?.commit) files.tree.assertListed();
    return pass();
  },
};
