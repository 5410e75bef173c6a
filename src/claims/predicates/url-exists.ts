import * as z from "zod/mini";
import type { Definition } from "./definition.ts";
import { digestText } from "./fields.ts";
import { eachUrl, UNREACHABLE, url } from "./url-unchanged.ts";

export const schema = z.strictObject({
  type: z.literal("url_exists"),
  url,
  /** The resource that the address led to, if it could be read when the claim was made. */
  pin: z.optional(z.strictObject({ at: digestText })),
});

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { url_exists: "a page is still there, whatever it says" },
  unknownWhen: UNREACHABLE,
  follows: "world",
  typed: eachUrl,
  describe: ({ url }) => url,

  pinIsOptional: true,
  async pin({ type, url }, context) {
    const at = context.options.offline
      ? undefined
      : await (await import("../web.ts")).landingOf(url, context);
    return { type, url, ...(at && { pin: { at } }) };
  },

  async check({ url, pin }, context) {
    if (context.options.offline) throw new Error(`${url} is not read while offline`);
    return (await import("../web.ts")).checkPresence(url, pin?.at, context);
  },
};
