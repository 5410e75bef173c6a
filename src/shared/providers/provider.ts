import type { Mapping } from "#core/schemas/mapping.ts";
import type { Verifier } from "../signatures.ts";

/** A delivery's headers, by their names in lower case. */
export type DeliveryHeaders = Record<string, string | undefined>;

/** All that is particular to one sender of webhooks. */
export interface Provider {
  /** As people write it. */
  title: string;
  /** The headers that its verifier reads. The first is one that no other sender sets. */
  headers: string[];
  /** The header that names the kind of event, if the body does not. */
  topicHeader?: string;
  /** True if the sender chooses the secret, so that one made here would be of no use. */
  makesSecret?: boolean;
  /** A secret in the form that is stored, from any form in which it is shown. Refuses one that cannot work. */
  secretOf?(given: string): string;
  /** A verifier for the body, or the reason why the headers cannot be genuine. */
  verifier(secrets: string[], headers: DeliveryHeaders, now: number): Verifier | string;
  /** What a source gets that brings no mapping of its own. */
  mapping: Mapping;
}

/** CEL for these members of an object, each under its own name, for {@link objectOf}. */
export const membersOf = (path: string, names: string[]): string[] =>
  names.map((name) => `'${name}': ${path}.${name}`);

export const objectOf = (...members: (string | string[])[]): string =>
  `{${members.flat().join(", ")}}`;
