import type { Reference } from "../reading/reference.ts";
import type { Kind } from "./kind.ts";
import { judgeMember } from "./member-fault.ts";
import { judgeWord } from "./word-fault.ts";

const ON_FIELDS = /\b(fields?|propert(y|ies)|attributes?|members?|structs?)\b/i;

function read(prose: string, text: string): Reference[] {
  if (!ON_FIELDS.test(prose)) return [];
  const spans = [...text.matchAll(/`([^`]*)`/g)].map(([, code = ""]) => code);
  const [type, other] = spans.filter((code) => /^[A-Z]\w*[a-z]\w*$/.test(code));
  return spans
    .filter((code) => /^[a-z][a-z\d]{2,}$/.test(code))
    .map((name) => ({ name, owner: other ? undefined : type, weight: "faint" }));
}

/** An ordinary word that its sentence gives as a field: "the `retries` field of `Config`". */
export const field: Kind = {
  noun: "symbol",
  inProse: read,
  words: ({ name, owner }) => (owner ? [name, owner] : [name]),
  locates: ({ owner }) => owner !== undefined,

  async judge(mention, repository) {
    const { name, owner, example } = mention;
    if (example) return undefined;
    const fault = owner
      ? await judgeMember(owner, name, mention, repository)
      : await judgeWord(name, mention, repository, { looksOwn: async () => false, thorough: true });
    return fault?.certain ? fault : undefined;
  },
};
