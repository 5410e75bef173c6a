import { SOURCE_LIMITS } from "#core/limits.ts";
import type { Push } from "./push.ts";

/** Pushes that are known to follow one another. Between one run and the next lies a gap. */
export interface Run {
  from: string;
  to: string;
  /** The latest time seen in the run. */
  at: number | null;
  /** The time is ours, from a poll, and so says little beside GitHub's. */
  polled?: boolean;
}

/** Why the head itself is not known. */
export interface Doubt {
  cause: "push_order_unknown" | "delivery_unreadable";
  /** A push from after this time, once it is the head, ends the doubt. */
  until: number;
}

/** The history of one ref, as far as webhooks that come in any order have told it. */
export interface Branch {
  /** Oldest first: the last one ends at the head. */
  runs: Run[];
  doubt: Doubt | null;
}

export const headOf = (branch: Branch): string | undefined => branch.runs.at(-1)?.to;

/** The branch once the head was read from GitHub, or stated by an operator. */
export function branchAt(head: string, now: number): Branch {
  return { runs: [{ from: head, to: head, at: now, polled: true }], doubt: null };
}

type Step = Pick<Push, "before" | "after" | "forced" | "pushedAt">;

/**
 * Puts a push that was not seen before in its place. Commit ids decide wherever they can, and the
 * time of the push only where they cannot.
 *
 * @example headOf(place(place(branch, bToC, now), aToB, now)) // still C
 */
export function place(branch: Branch, push: Step, now: number): Branch {
  const { runs, unsure } = join(branch.runs, push);
  let { doubt } = branch;
  const atHead = runs.at(-1)?.to === push.after && headOf(branch) !== push.after;
  if (doubt && atHead && (push.pushedAt ?? 0) > doubt.until) doubt = null;
  if (doubt?.cause === "push_order_unknown" && runs.length === 1 && branch.runs.length > 1) {
    doubt = null;
  }
  if (unsure && doubt?.cause !== "delivery_unreadable") {
    const until = Math.max(...runs.map(({ at }) => at ?? now));
    doubt = { cause: "push_order_unknown", until };
  }
  return { runs: runs.slice(-SOURCE_LIMITS.openGaps - 1), doubt };
}

function join(runs: Run[], push: Step): { runs: Run[]; unsure: boolean } {
  const own: Run = { from: push.before, to: push.after, at: push.pushedAt };
  const last = runs.at(-1);
  if (!last) return { runs: [own], unsure: false };
  const lefts = runs.filter((run) => run.to === push.before).reverse();
  const rights = runs.filter((run) => run.from === push.after);

  for (const left of lefts) {
    // Only a forced push can lead back to the start of an earlier run.
    const right = rights.find(
      (run) => run !== left && (!push.forced || runs.indexOf(left) < runs.indexOf(run)),
    );
    if (!right) continue;
    const later = runs.indexOf(left) < runs.indexOf(right) ? right : left;
    const whole = merge(left, own, right);
    const kept = runs.filter((run) => run === later || (run !== left && run !== right));
    return { runs: kept.map((run) => (run === later ? whole : run)), unsure: false };
  }

  const newer = push.pushedAt !== null && last.at !== null && push.pushedAt > last.at;
  const older = push.pushedAt !== null && last.at !== null && push.pushedAt < last.at;
  const [left] = lefts;
  const [right] = rights;
  // Where the ids put a push before the head and its time after, either could be right.
  const disputed = newer && push.after !== last.to;
  if (left) {
    const unsure = left !== last && disputed;
    return { runs: runs.map((run) => (run === left ? merge(left, own) : run)), unsure };
  }
  if (right) {
    return { runs: runs.map((run) => (run === right ? merge(own, right) : run)), unsure: disputed };
  }
  if (older) return { runs: runs.toSpliced(-1, 0, own), unsure: last.polled === true };
  return { runs: [...runs, own], unsure: !newer && (runs.length > 1 || last.polled === true) };
}

function merge(first: Run, ...rest: Run[]): Run {
  const latest = rest.reduce(
    (one, other) => ((other.at ?? 0) >= (one.at ?? 0) ? other : one),
    first,
  );
  return { ...latest, from: first.from, to: (rest.at(-1) ?? first).to };
}
