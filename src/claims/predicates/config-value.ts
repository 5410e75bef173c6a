import * as z from "zod/mini";
import { canonicalJson, digestCanonical } from "#core/digest.ts";
import type { Json } from "#core/json.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { child, isObject, parsePointer } from "#core/pointer.ts";
import type { Files, Origin } from "../files.ts";
import { cachePer } from "../memo.ts";
import { fail, pass } from "../verdict.ts";
import { type Definition, nothingMatches, pinOf, some } from "./definition.ts";
import { digestText, onePath, origin, words } from "./fields.ts";
import { EVIDENCE, eachNamed } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("config_value"),
  path: onePath,
  pointer: words().check(
    z.refine(
      (pointer) => pointer.startsWith("/") && parsePointer(pointer) !== undefined,
      "must be a JSON Pointer such as /engines/node, with ~1 for a / inside a name",
    ),
  ),
  pin: z.optional(
    z.strictObject({
      digest: digestText,
      /** The value as JSON, for messages. Only the digest decides. */
      shown: z.optional(z.string()),
      ...origin,
    }),
  ),
});

type ConfigValue = z.infer<typeof schema>;

const documents = cachePer<Promise<{ root: Json; origin: Origin } | undefined>>();

/** The value at the pointer, or else what is missing. Nothing, if there is no such file. */
async function lookUp(files: Files, { path, pointer }: ConfigValue, pin?: Origin) {
  const document = await documents(files, `${!pin || pin.untracked} ${path}`, async () => {
    const file = await files.read(path, pin);
    const { parseConfig } = await import("../config-file.ts");
    return file && { root: parseConfig(path, file.bytes), origin: file.origin };
  });
  if (!document) return undefined;
  let value = document.root;
  for (const step of parsePointer(pointer) ?? []) {
    const next = child(value, step);
    if (next === undefined)
      return { missing: step, others: isObject(value) ? Object.keys(value) : [] };
    value = next;
  }
  const text = canonicalJson(value);
  // The store is committed, and a file that git does not track may hold secrets.
  const showable = !document.origin.untracked && text.length <= CLAIM_LIMITS.shownValueChars;
  const digest = digestCanonical("config-value", text);
  return { pin: { digest, shown: showable ? text : undefined, ...document.origin } };
}

export const definition: Definition<ConfigValue> = {
  holdsWhile: { config_value: "a setting in a JSON, YAML or TOML file has the pinned value" },
  unknownWhen: "the file is empty, in conflict or does not parse",
  follows: "files",
  typed: {
    flags: [EVIDENCE],
    needs: "--evidence 'PATH#/POINTER'",
    build: (given) => eachNamed("pointer", given),
  },
  describe: ({ path, pointer, pin }) => `${path}#${pointer}${pin?.shown ? ` = ${pin.shown}` : ""}`,

  async pin(predicate, context) {
    const { path, pointer } = predicate;
    const found = await lookUp(await context.files(), predicate);
    if (!found) throw nothingMatches(path);
    if (found.pin) return { ...predicate, pin: found.pin };
    const hint = found.others.length > 0 ? `, only ${some(found.others)}` : "";
    throw new Error(`${path} has nothing at ${pointer} (there is no "${found.missing}"${hint})`);
  },

  async check(predicate, context) {
    const { path, pointer } = predicate;
    const pin = pinOf(predicate);
    const found = await lookUp(await context.files(), predicate, pin);
    if (!found) return fail(`${path} no longer exists`, [path]);
    if (!found.pin) return fail(`${path} no longer sets ${pointer}`, [path]);
    if (found.pin.digest === pin.digest) return pass();
    const change =
      pin.shown && found.pin.shown ? `went from ${pin.shown} to ${found.pin.shown}` : "changed";
    return fail(`${pointer} ${change} in ${path}`, [path]);
  },
};
