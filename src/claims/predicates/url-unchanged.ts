import * as z from "zod/mini";
import { type Definition, pinOf } from "./definition.ts";
import { digestText, words } from "./fields.ts";

export const url = words(2048).check(
  z.regex(/^https?:\/\/[^/@\s]+([/?#]|$)/i, "must be an HTTP or HTTPS URL with no password in it"),
);

export const schema = z.strictObject({
  type: z.enum(["url_etag", "url_last_modified", "url_content"]),
  url,
  selector: z.optional(words()),
  pointer: z.optional(z.string()),
  pin: z.optional(
    z.strictObject({
      digest: digestText,
      etag: z.optional(z.string()),
      lastModified: z.optional(z.string()),
      via: z.optional(digestText),
    }),
  ),
});

export const UNREACHABLE = "offline, or the server times out or answers 401, 403, 429 or 5xx";

/** The three differ in what they ask the server, which the shared URL rules decide by type. */
export const watching = (holdsWhile: string): Definition<z.infer<typeof schema>> => ({
  holdsWhile,
  unknownWhen: UNREACHABLE,
  follows: "world",
  describe: ({ url, selector, pointer }) => [url, selector ?? pointer].filter(Boolean).join(" "),

  async pin(predicate, context) {
    const { pinPage } = await import("../web.ts");
    return { ...predicate, pin: await pinPage(predicate, context) };
  },

  async check(predicate, context) {
    if (context.options.offline) throw new Error(`${predicate.url} is not read while offline`);
    const { checkPage } = await import("../web.ts");
    return checkPage(predicate, pinOf(predicate), context);
  },
});
