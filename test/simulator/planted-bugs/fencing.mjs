import { bug, LINEAGE } from "./bug.mjs";

/** Fenced effects and their receipts. */
export const FENCING = [
  bug(
    "promise 2",
    "resend after a change",
    `${LINEAGE}/gate/decide.ts`,
    "firstReason(of)",
    "of.step === 'resend' ? undefined : firstReason(of)",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "believe a bare 412 after a second send",
    "src/core/fencing/transitions.ts",
    'attempt.state !== "prepared" || attempt.sends > 1',
    "false",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "give a receipt with partial coverage",
    "src/core/fencing/receipt.ts",
    'precondition.coverage !== "full"',
    "false",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "take a result from any key",
    `${LINEAGE}/attempts/result.ts`,
    'witness.kind === "key"',
    "false",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "send again on what a commit has moved",
    `${LINEAGE}/attempts/result.ts`,
    "    learnFrom(context, attempt);\n",
    "",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "send under another token beside an open attempt",
    `${LINEAGE}/attempts/protected-facts.ts`,
    "if (isOlder && !sameSend)",
    "if (false)",
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "tell no source that its fact has moved",
    `${LINEAGE}/attempts/protected-facts.ts`,
    'source === "" ? "moved" : "untold"',
    '"moved"',
    { needs: ["fenced"] },
  ),
  bug(
    "promise 5",
    "forget at a deletion what fenced sends have moved",
    `${LINEAGE}/cleanup/remove.ts`,
    "keepOnly(LASTING_TABLES)",
    'keepOnly(LASTING_TABLES.filter((name) => name !== "protected_facts"))',
    { needs: ["fenced", "deletion", "narrow"] },
  ),
];
