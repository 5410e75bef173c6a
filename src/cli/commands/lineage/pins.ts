import { narrowingTerms } from "#core/describe-approval.ts";
import type { Edge } from "#core/schemas/artifact.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { factLabel, sentenceAfter } from "../../io/arguments.ts";

export const pinLabel = (pin: Edge): string =>
  "key" in pin ? `${factLabel(pin)}@${pin.generation}` : `${pin.artifact}@${pin.revision}`;

/** One dependency of a revision, as a labelled line. */
export function pinRow(pin: Edge, textOf: TextOf): [label: string, text: string] {
  const narrowing = "key" in pin ? narrowingTerms(pin).join("; ") : "";
  const sentence = sentenceAfter(pin, textOf);
  // A claim's fact has the name of its revision, which would seem to require itself.
  const label = "key" in pin && sentence ? `fact ${pinLabel(pin)}` : pinLabel(pin);
  return [
    pin.required ? "requires" : "saw",
    `${label}${sentence} (${pin.status}) ${narrowing}`.trimEnd(),
  ];
}
