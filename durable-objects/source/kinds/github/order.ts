import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { earliestTime, latest } from "../../dates.ts";
import { isAbsent, type Push } from "./push.ts";

// Where the head is follows from all the pushes that are kept, by their commit ids and their dates.
// If those leave more than one answer, or contradict each other, the head is in doubt.

/** GitHub dates a push in whole seconds, by a clock that is not the service's. */
const SLACK_MS = 1000 + LIMITS.clockSkewMs;
/** GitHub redelivers for three days, so a date from before that is not the time of the push. */
const REDELIVERY_MS = 3 * 24 * 3_600_000;

/** One move of the ref. */
export interface Step {
  before: string;
  after: string;
  /** It happened no earlier than `from`, and no later than `to`. */
  from: number;
  to: number;
  /** It may lead back to a commit where the ref has been before. */
  forced?: boolean;
  /** It came again under another delivery id, so it may have happened twice. */
  twice?: boolean;
  /** It is no push: GitHub's API or an operator said that the head is `after`. */
  stated?: boolean;
}

/** Why the head is not known. */
export type Doubt = "push_order_unknown" | "delivery_unreadable" | "restored";

/** The history of one ref, as far as webhooks that come in any order have told it. */
export interface Branch {
  /** The latest steps, in the order in which they came. */
  steps: Step[];
  /** Pushes up to this time may have been followed by one that the source could not take. */
  unheard?: { cause: Doubt; until: number } | undefined;
  /** The head, or the likeliest one while there is a doubt. */
  head?: string | undefined;
  doubt?: Doubt | undefined;
}

type Move = Pick<Push, "before" | "after" | "forced" | "pushedAt">;

/** The branch once the head was read from GitHub, or stated by an operator. */
export function branchAt(branch: Branch, head: string, now: number): Branch {
  // The answer may be out of date, so it is only known to be newer than the pushes that have come.
  const from = Math.min(latest(0, ...branch.steps.map((step) => step.from)), now);
  return { steps: [{ before: head, after: head, from, to: now, stated: true }], head };
}

/**
 * Adds a push that was not seen before.
 *
 * @example place(place(branch, bToC, now), aToB, now).head // still C
 */
export function place(branch: Branch, push: Move, now: number): Branch {
  const { before, after, pushedAt } = push;
  const stated = branch.steps.find((step) => step.stated);
  const dated = pushedAt !== null && !(stated && pushedAt < now - REDELIVERY_MS);
  const [from, to] = dated
    ? [earliestTime(pushedAt, now + SLACK_MS), pushedAt]
    : [now - SOURCE_LIMITS.toleranceMs, now];
  if (stated && to < stated.from) return branch;
  const forced = push.forced || isAbsent(before) || isAbsent(after);
  const steps = [...branch.steps, { before, after, from, to, forced }];
  const [oldest] = byTime(steps);
  const full = steps.length > SOURCE_LIMITS.orderedPushes;
  return judge({ ...branch, steps: steps.filter((step) => !full || step !== oldest) });
}

/** Notes that a push came again under another delivery id, with the same date. */
export function placeAgain(branch: Branch, { before, after }: Move): Branch {
  const same = branch.steps.findLast((step) => step.before === before && step.after === after);
  const steps = branch.steps.map((step) => (step === same ? { ...step, twice: true } : step));
  return same ? judge({ ...branch, steps }) : branch;
}

/** Whether a push with a later date than this has come. */
export function hasPushAfter({ steps }: Branch, time: number | null): boolean {
  return time !== null && steps.some(({ from }) => from > time);
}

const byTime = (steps: Step[]) => steps.toSorted((one, other) => one.to - other.to);

function judge({ steps, unheard }: Branch): Branch {
  const newest = latest(...steps.map(({ from }) => from));
  const recent = steps.filter(({ to }) => to >= newest);
  const ends = recent.filter((step) => endsAt(steps, step.after));
  const rivals = recent.filter((step) => !ends.includes(step) && !wasFollowed(steps, step));
  const head = byTime(ends.length > 0 ? ends : rivals.length > 0 ? rivals : recent).at(-1)?.after;
  if (unheard && newest <= unheard.until) return { steps, unheard, head, doubt: unheard.cause };
  const sure = ends.length > 0 && [...ends, ...rivals].every(({ after }) => after === head);
  return { steps, head, doubt: sure ? undefined : "push_order_unknown" };
}

/** How many more steps lead to a commit than away from it. */
function surplusAt(steps: Step[], commit: string): number {
  const count = (side: "before" | "after") => steps.filter((step) => step[side] === commit).length;
  return count("after") - count("before");
}

/** Whether the ids allow that the ref stayed at a commit. A circle of pushes may end anywhere on it. */
function endsAt(steps: Step[], commit: string): boolean {
  if (surplusAt(steps, commit) !== 0) return surplusAt(steps, commit) > 0;
  const linked = new Set([commit]);
  for (const reached of linked) {
    for (const { before, after } of steps) {
      if (before === reached || after === reached) linked.add(before).add(after);
    }
  }
  return [...linked].every((other) => surplusAt(steps, other) === 0);
}

/** Whether another step is known to have gone on from where this one ended. */
function wasFollowed(steps: Step[], step: Step): boolean {
  const since = step.stated ? step.to - SLACK_MS : step.from;
  const others = steps.filter((other) => other !== step && other.to >= since);
  if (step.twice && others.some(({ forced, after }) => forced && after === step.before))
    return false;
  // A step away from the target of a forced push may belong to the ref's first visit there.
  return others.some(
    (other) =>
      other.before === step.after &&
      other.after !== step.after &&
      (!step.forced || other.from > step.to || steps.indexOf(other) > steps.indexOf(step)),
  );
}

/** The stretches for which no push has come. */
export function gapsIn({ steps }: Branch): { from: string; to: string }[] {
  const ordered = byTime(steps);
  const left = (step: Step) =>
    ordered.some((other) => other !== step && other.before === step.after);
  const reached = (step: Step) =>
    ordered.some((other) => other !== step && other.after === step.before);
  const ends = ordered.filter((step) => !left(step));
  const starts = ordered.filter((step, index) => index > 0 && !reached(step));
  return starts.flatMap(({ before: to }, index) => {
    const from = ends[index]?.after;
    return from === undefined ? [] : [{ from, to }];
  });
}

/** The branch after the clock went back, with no time left in the future. */
export function redated(branch: Branch, now: number, byMs: number): Branch {
  const steps = branch.steps.map((step) =>
    step.to > now ? { ...step, from: Math.min(step.from - byMs, now), to: now } : step,
  );
  const unheard = branch.unheard && {
    ...branch.unheard,
    until: Math.min(branch.unheard.until, now),
  };
  return { ...branch, steps, unheard };
}
