import * as z from "zod/mini";
import { fail, pass, unknown } from "../verdict.ts";
import { type Definition, nothingMatches, pinOf, some } from "./definition.ts";
import { digestText, onePath, origin, words } from "./fields.ts";
import { EVIDENCE, eachNamed } from "./flags.ts";

export const schema = z.strictObject({
  type: z.enum(["symbol_exists", "symbol_unchanged"]),
  path: onePath,
  /** `verifyToken`, or `Session.refresh` for a member. */
  symbol: words(),
  pin: z.optional(z.strictObject({ digest: z.optional(digestText), ...origin })),
});

const unparsed = (what: string) => `${what} has syntax that could not be parsed`;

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
    if (predicate.type === "symbol_exists") return { ...predicate, symbol, pin: outline.origin };
    if (found.broken) throw new Error(unparsed(`${symbol} in ${path}`));
    return { ...predicate, symbol, pin: { digest: found.digest, ...outline.origin } };
  },

  async check(predicate, context) {
    const { path, symbol } = predicate;
    const pin = pinOf(predicate);
    const { outlineOf } = await import("../symbols/outline.ts");
    const outline = await outlineOf(await context.files(), path, pin);
    if (!outline) return fail(`${path} no longer exists`, [path]);
    const found = outline.symbols.get(symbol);
    if (!found && outline.broken) return unknown(unparsed(path));
    if (!found) return fail(`${path} no longer defines ${symbol}`, [path]);
    if (predicate.type === "symbol_exists") return pass();
    if (found.broken) return unknown(unparsed(`${symbol} in ${path}`));
    return found.digest === pin.digest ? pass() : fail(`${symbol} changed in ${path}`, [path]);
  },
};
