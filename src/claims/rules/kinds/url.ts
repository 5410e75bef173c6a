import type { Kind } from "./kind.ts";

const read = (text: string) => (/^https?:\/\/\S+$/i.test(text) ? [{ name: text }] : []);

/** A URL is proposed as a claim. It is never judged, as the check stays off the network. */
export const url: Kind = {
  noun: "url",
  inCode: read,
  inLink: read,
  inProse: (prose) =>
    prose.split(/\s+/).flatMap((word) => read(word.replace(/^[(["'*]+|[)\]"'*.,;:!?]+$/g, ""))),
  propose: async ({ name }) => ({ type: "url_exists", url: name }),
};
