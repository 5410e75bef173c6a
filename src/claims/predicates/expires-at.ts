import * as z from "zod/mini";
import { fail, pass } from "../verdict.ts";
import type { Definition } from "./definition.ts";

export const schema = z.strictObject({
  type: z.literal("expires_at"),
  // A time with no offset would be another moment on each machine.
  at: z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "must be a date (2031-06-30) or a time with its offset (2031-06-30T17:00:00+02:00)",
  }),
});

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { expires_at: "a deadline has not passed" },
  unknownWhen: "never: it needs only the clock",
  follows: "world",
  typed: { flags: [], needs: "--expires WHEN", build: () => [] },
  describe: ({ at }) => `until ${at}`,
  check: async ({ at }) => (Date.now() < Date.parse(at) ? pass() : fail(`it expired at ${at}`)),
};
