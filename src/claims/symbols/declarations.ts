/**
 * A way to turn code into a digest. A pin names its method, and a method's digests must never
 * change, so any other parser or rule that would move one needs a new number.
 *
 * 1. Tree-sitter for every language, with the rules of tokens.ts. A pin that names none has this.
 * 2. Babel for TypeScript and JavaScript, and the further rules of formatters.ts for the others.
 */
export type Method = 1 | 2;
export const NEWEST_METHOD = 2;

/** What a parser found in one file. A name is listed once for each piece of code that it has. */
export interface Declarations {
  found: { name: string; tokens: string[]; broken: boolean }[];
  broken: boolean;
}

export const unparsed = (what: string): string => `${what} has syntax that could not be parsed`;
