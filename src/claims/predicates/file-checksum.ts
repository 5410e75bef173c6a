import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { fail, pass } from "../verdict.ts";
import { type Definition, nothingMatches, pinOf } from "./definition.ts";
import { onePath, origin } from "./fields.ts";
import { eachPath } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("file_checksum"),
  path: onePath,
  pin: z.optional(
    z.strictObject({ sha256: z.string().check(z.regex(/^[0-9a-f]{64}$/)), ...origin }),
  ),
});

const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { file_checksum: "a file has the pinned sha256" },
  unknownWhen: "the file cannot be read, is too large, or is a link out of the repository",
  follows: "files",
  typed: eachPath,
  describe: ({ path }) => path,

  async pin(predicate, context) {
    const file = await (await context.files()).read(predicate.path);
    if (!file) throw nothingMatches(predicate.path);
    return { ...predicate, pin: { sha256: sha256(file.bytes), ...file.origin } };
  },

  async check(predicate, context) {
    const { path } = predicate;
    const pin = pinOf(predicate);
    const file = await (await context.files()).read(path, pin);
    if (!file) return fail(`${path} no longer exists`, [path]);
    return sha256(file.bytes) === pin.sha256 ? pass() : fail(`${path} changed`, [path]);
  },
};
