import * as z from "zod/mini";
import { fail, pass } from "../verdict.ts";
import { type Definition, nothingMatches, pinOf } from "./definition.ts";
import { onePath, origin } from "./fields.ts";
import { eachPath } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("file_exists"),
  path: onePath,
  pin: z.optional(z.strictObject(origin)),
});

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { file_exists: "a path or glob still matches" },
  unknownWhen: "the files cannot be listed, or the path is a link out of the repository",
  follows: "files",
  typed: eachPath,
  describe: ({ path }) => path,

  async pin(predicate, context) {
    const found = await (await context.files()).find(predicate.path);
    if (!found) throw nothingMatches(predicate.path);
    return { ...predicate, pin: found.origin };
  },

  async check(predicate, context) {
    const { path } = predicate;
    const pin = pinOf(predicate);
    if (await (await context.files()).find(path, pin)) return pass();
    const gone = pin.commit ? await context.history.match(pin.commit, [path]).catch(() => []) : [];
    const changed = gone.length > 0 ? gone.map((entry) => entry.path) : [path];
    return fail(`${path} no longer exists`, changed);
  },
};
