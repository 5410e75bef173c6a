import { posix } from "node:path";
import * as z from "zod/mini";
import { definesScript, MAKEFILES } from "../scripts.ts";
import { fail, pass } from "../verdict.ts";
import { type Definition, pinOf } from "./definition.ts";
import { onePath, origin, words } from "./fields.ts";
import { EVIDENCE, eachNamed, eachPath, type Flag } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("script_exists"),
  name: words(),
  /** A package.json or a makefile. Pinning looks at the root if none is given. */
  path: z.optional(onePath),
  pin: z.optional(z.strictObject(origin)),
});

const noun = (path: string) => (posix.extname(path) === ".json" ? "script" : "target");

const SCRIPT: Flag = {
  usage: "--script <name>",
  help: "the script or make target, for script_exists",
};

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { script_exists: "a package script or make target is still defined" },
  unknownWhen: "the file does not parse, or make could get the target from what cannot be read",
  follows: "files",
  typed: {
    flags: [SCRIPT, EVIDENCE],
    needs: "--script NAME",
    build(given) {
      const name = given.text(SCRIPT);
      if (!name) return eachNamed("name", given);
      const places = eachPath.build(given);
      return places.length > 0 ? places.map((place) => ({ ...place, name })) : [{ name }];
    },
  },
  describe: ({ name, path }) => `${name} in ${path}`,

  async pin(predicate, context) {
    const files = await context.files();
    const candidates = predicate.path ? [predicate.path] : ["package.json", ...MAKEFILES];
    for (const path of candidates) {
      const file = await files.read(path);
      if (file && (await definesScript(path, file.bytes, predicate.name, files))) {
        return { ...predicate, path, pin: file.origin };
      }
    }
    const place = predicate.path ?? "the package.json or makefile at the root";
    throw new Error(`${predicate.name} is not defined in ${place}`);
  },

  async check(predicate, context) {
    const { name, path = "package.json" } = predicate;
    const files = await context.files();
    const file = await files.read(path, pinOf(predicate));
    if (!file) return fail(`${path} no longer exists`, [path]);
    if (await definesScript(path, file.bytes, name, files)) return pass();
    return fail(`${path} no longer defines the ${noun(path)} ${name}`, [path]);
  },
};
