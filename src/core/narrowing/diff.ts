import { type Budget, stepsToRead } from "../budget.ts";
import type { Json } from "../json.ts";
import { NARROWING_LIMITS } from "../limits.ts";
import { child, isObject } from "../pointer.ts";
import type { Difference } from "../schemas/narrowing.ts";

/** So many differences are looked at, to find those that a condition names. */
const SEARCHED = 1000;
const NAMED_IN_A_SENTENCE = 3;
const SENTENCE_SIDE_CHARS = 60;

export interface Diff {
  diff: Difference[];
  /** Set if more differs than `diff` shows. */
  diffTruncated?: true;
}

interface Found {
  steps: string[];
  from: Json | undefined;
  to: Json | undefined;
}

/** The first places where two values differ, in the order of their keys. Arrays are compared by index. */
function differences(from: Found["from"], to: Found["to"], most: number, budget?: Budget): Found[] {
  const found: Found[] = [];
  const steps: string[] = [];
  const visit = (step: string, left: Found["from"], right: Found["to"]): void => {
    if (found.length === most) return;
    steps.push(step);
    compare(left, right);
    steps.pop();
  };
  const compare = (left: Found["from"], right: Found["to"]): void => {
    budget?.spend(typeof left === "string" ? stepsToRead(left) : 1);
    if (left === right) return;
    if (Array.isArray(left) && Array.isArray(right)) {
      const length = Math.max(left.length, right.length);
      for (let index = 0; index < length && found.length < most; index++)
        visit(String(index), left[index], right[index]);
    } else if (isObject(left) && isObject(right)) {
      const keys = new Set([...Object.keys(left), ...Object.keys(right)]);
      budget?.spend(4 * keys.size);
      for (const key of [...keys].sort()) visit(key, child(left, key), child(right, key));
    } else found.push({ steps: [...steps], from: left, to: right });
  };
  compare(from, to);
  return found;
}

export function sameJson(
  left: Json | undefined,
  right: Json | undefined,
  budget?: Budget,
): boolean {
  return differences(left, right, 1, budget).length === 0;
}

/**
 * What changed between two values, bounded in the number of entries and in the size of each.
 *
 * @param condition Parts whose name it holds are put first.
 * @example diffOf({ balance: 900 }, { balance: 12 }).diff // [{ path: "/balance", from: 900, to: 12 }]
 */
export function diffOf(from: Json | undefined, to: Json | undefined, condition = ""): Diff {
  const { diffEntries, diffSideChars, pointerChars } = NARROWING_LIMITS;
  const found = differences(from, to, condition ? SEARCHED : diffEntries + 1);
  const words = new Set(condition.match(/\w+/g));
  const isNamed = ({ steps }: Found) => words.has(steps.findLast((step) => /\D/.test(step)) ?? "");
  const diff = [...found.filter(isNamed), ...found.filter((one) => !isNamed(one))]
    .slice(0, diffEntries)
    .map((one): Difference => {
      const pointer = pointerOf(one.steps);
      const path = shorten(pointer, pointerChars);
      const [left, right] = [one.from, one.to].map((side) => fit(side, diffSideChars));
      return {
        path,
        ...(left !== undefined && { from: left }),
        ...(right !== undefined && { to: right }),
        ...((left !== one.from || right !== one.to || path !== pointer) && { cut: true }),
      };
    });
  return found.length > diffEntries ? { diff, diffTruncated: true } : { diff };
}

export function pointerOf(steps: string[]): string {
  return steps.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

function fit(side: Json | undefined, chars: number): Json | undefined {
  if (side === undefined) return side;
  const text = typeof side === "string" ? side : JSON.stringify(side);
  return text.length <= chars ? side : shorten(text, chars);
}

function shorten(text: string, chars: number): string {
  // The cut must not leave half of a surrogate pair.
  return text.length <= chars ? text : `${text.slice(0, chars).replace(/\p{Surrogate}$/u, "")}…`;
}

/** A diff as a clause, such as `/balance 900 → 12, /note "x" → (absent)`. */
export function describeDiff(diff: Difference[]): string {
  const side = (value: unknown) =>
    value === undefined ? "(absent)" : shorten(JSON.stringify(value), SENTENCE_SIDE_CHARS);
  const clauses = diff.slice(0, NAMED_IN_A_SENTENCE).map(({ path, from, to }) => {
    // A key may hold a line break or a terminal's escape, so a path is escaped as JSON text is.
    const where = shorten(JSON.stringify(path).slice(1, -1), 2 * SENTENCE_SIDE_CHARS);
    return `${where} ${side(from)} → ${side(to)}`.trimStart();
  });
  return `${clauses.join(", ")}${diff.length > NAMED_IN_A_SENTENCE ? " and more" : ""}`;
}
