import { digest } from "#core/digest.ts";
import type { Finding } from "../../checked.ts";
import { type Branch, headOf } from "./order.ts";
import { isAbsent } from "./push.ts";

/** Where a `paths:` fact stands if it was first read before the source knew any head. */
export const BEFORE_FIRST_PUSH = "initial";

const DOUBTS = {
  push_order_unknown: "Pushes were missed, and those that came cannot be put in order.",
  delivery_unreadable: "A genuine push could not be read, so the head may have moved.",
};

/** A reading of a fact at a commit. The source knows where paths changed, but not what they hold. */
export function readAt(commit: string, anew = false): Finding {
  return { is: "read", version: commit, digest: digest("value", commit), anew };
}

/** What is known of the head, and so the most that can be known of any path. */
export function headFinding(branch: Branch): Finding {
  const head = headOf(branch);
  if (branch.doubt) return { is: "unknown", cause: DOUBTS[branch.doubt.cause] };
  if (head === undefined) return { is: "unknown", cause: "No push has arrived yet." };
  return isAbsent(head) ? { is: "gone", cause: "The ref was deleted." } : readAt(head);
}

export function gapFinding(anchor: string, head: string): Finding {
  const cause =
    `What changed between ${anchor.slice(0, 12)} and ${head.slice(0, 12)} is not fully known: ` +
    "a push was missed, forced or too large to list.";
  return { is: "unknown", cause };
}
