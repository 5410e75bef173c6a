import * as z from "zod/mini";
import { NEWEST_METHOD, unparsed } from "../symbols/declarations.ts";
import { type Definition, nothingMatches, pinOf, some } from "./definition.ts";
import { digestText, onePath, origin, words } from "./fields.ts";
import { EVIDENCE, eachNamed } from "./flags.ts";

export const schema = z.strictObject({
  type: z.enum(["symbol_exists", "symbol_unchanged"]),
  path: onePath,
  /** `verifyToken`, or `Session.refresh` for a member. */
  symbol: words(),
  pin: z.optional(
    z.strictObject({
      digest: z.optional(digestText),
      method: z.optional(z.literal(NEWEST_METHOD)),
      ...origin,
    }),
  ),
});

/** The two differ only in whether the code is pinned. */
export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: {
    symbol_exists: "a file still defines a function, class or method",
    symbol_unchanged: "a function, class or method has the pinned code",
  },
  unknownWhen: "a syntax error hides the symbol or lies inside it",
  follows: "files",
  typed: {
    flags: [EVIDENCE],
    needs: "--evidence 'PATH#NAME'",
    build: (given) => eachNamed("symbol", given),
  },
  describe: ({ path, symbol }) => `${path}#${symbol}`,

  async pin(predicate, context) {
    const { path } = predicate;
    const { namesMatching, outlineOf } = await import("../symbols/outline.ts");
    const outline = await outlineOf(await context.files(), path);
    if (!outline) throw nothingMatches(path);
    const names = namesMatching(outline, predicate.symbol);
    const [symbol = ""] = names;
    const found = outline.symbols.get(symbol);
    if (names.length > 1) throw new Error(`${path} has ${some(names)}: name one of them`);
    if (!found) {
      const hint = outline.broken
        ? unparsed("it")
        : `it has ${some([...outline.symbols.keys()]) || "none"}`;
      throw new Error(`${path} defines no symbol ${predicate.symbol} (${hint})`);
    }
    const pin = { method: NEWEST_METHOD, ...outline.origin } as const;
    if (predicate.type === "symbol_exists") return { ...predicate, symbol, pin };
    if (found.broken) throw new Error(unparsed(`${symbol} in ${path}`));
    return { ...predicate, symbol, pin: { digest: found.digest, ...pin } };
  },

  async check(predicate, context) {
    const pin = pinOf(predicate);
    const exact = predicate.type === "symbol_unchanged";
    if (exact && !pin.digest) throw new Error("its pin has no digest");
    const digest = exact ? pin.digest : undefined;
    const { compareSymbol } = await import("../symbols/compare.ts");
    return compareSymbol({ ...predicate, pin: { ...pin, digest } }, context);
  },

  hasOlderPin: ({ pin }) => pin?.digest !== undefined && pin.method !== NEWEST_METHOD,
};
