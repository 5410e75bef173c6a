import { digest } from "../digest.ts";
import type { Narrowing, NarrowingSummary } from "../schemas/narrowing.ts";

export function isNarrow(pin: Narrowing): boolean {
  return pin.fields !== undefined || pin.except !== undefined || pin.while !== undefined;
}

/** A pin's narrowing alone, its pointers sorted and each given once. Undefined for a whole pin. */
export function narrowingOf(pin: Narrowing): Narrowing | undefined {
  if (!isNarrow(pin)) return undefined;
  const sorted = (pointers?: string[]) => pointers && [...new Set(pointers)].sort();
  return { fields: sorted(pin.fields), except: sorted(pin.except), while: pin.while };
}

/** A narrowing with its condition reduced to a digest. Empty for a whole pin. */
export function summarize(pin: Narrowing): NarrowingSummary {
  const narrowing = narrowingOf(pin);
  if (!narrowing) return {};
  const { fields, except, while: condition } = narrowing;
  const whileDigest = condition === undefined ? undefined : digest("condition", condition);
  const parts = { fields, except, whileDigest };
  return { narrowing: digest("narrowing", parts), ...parts };
}

/** The same for equal narrowings, whatever the order of their pointers. Undefined for a whole pin. */
export function narrowingDigest(pin: Narrowing): string | undefined {
  return summarize(pin).narrowing;
}
