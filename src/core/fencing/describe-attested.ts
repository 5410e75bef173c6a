import type { FactRef } from "../schemas/observation.ts";
import type { Attested } from "./attestation.ts";

/** An attestation's two lists of facts as text, for the command line and the console. */
export function describeAttested(
  { enforced, gateChecked, gateCheckedCount }: Attested,
  label: (fact: FactRef) => string,
): { enforced: string; gateChecked: string } {
  const unnamed = gateCheckedCount - gateChecked.length;
  const rest = unnamed > 0 ? [`${unnamed} that it does not name`] : [];
  return {
    enforced: enforced.map(label).join(", ") || "no facts",
    gateChecked: [...gateChecked.map(label), ...rest].join(", ") || "no facts",
  };
}
