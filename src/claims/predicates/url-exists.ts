import * as z from "zod/mini";
import type { Definition } from "./definition.ts";
import { eachUrl, UNREACHABLE, url } from "./url-unchanged.ts";

export const schema = z.strictObject({ type: z.literal("url_exists"), url });

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { url_exists: "a page is still there, whatever it says" },
  unknownWhen: UNREACHABLE,
  follows: "world",
  typed: eachUrl,
  describe: ({ url }) => url,

  async check({ url }, context) {
    if (context.options.offline) throw new Error(`${url} is not read while offline`);
    return (await import("../web.ts")).checkPresence(url, context);
  },
};
