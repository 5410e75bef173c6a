import * as z from "zod/mini";
import { type Definition, pinOf } from "./definition.ts";
import { digestText, words } from "./fields.ts";
import type { Flag, Typed } from "./flags.ts";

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
      at: z.optional(digestText),
    }),
  ),
});

export const UNREACHABLE =
  "offline, redirected elsewhere, or the server times out or answers 401, 403, 429 or 5xx";

const PAGE: Flag = {
  usage: "--url <url>",
  help: "the page, for url_* (repeatable)",
  takes: "list",
};
const SELECTOR: Flag = {
  usage: "--selector <css>",
  help: "the part of an HTML page, for url_content",
};
const POINTER: Flag = {
  usage: "--pointer <pointer>",
  help: "the part of a JSON or YAML page, for url_content",
};

export const eachUrl: Typed = {
  flags: [PAGE, SELECTOR, POINTER],
  needs: "--url URL",
  build: ({ list, text }) =>
    list(PAGE).map((url) => ({
      url,
      ...(text(SELECTOR) !== undefined && { selector: text(SELECTOR) }),
      ...(text(POINTER) !== undefined && { pointer: text(POINTER) }),
    })),
};

/** The three differ in what they ask the server, which the shared URL rules decide by type. */
export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: {
    url_etag: "a page is the same, asked by its ETag",
    url_last_modified: "a page is the same, asked by its date",
    url_content: "the text of a page, or one part of it, is the same",
  },
  unknownWhen: UNREACHABLE,
  follows: "world",
  typed: eachUrl,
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
};
