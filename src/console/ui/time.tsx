import { useSession } from "../session.ts";

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];
const relative = new Intl.RelativeTimeFormat("en");

export const exactly = (at: string) => `${at.slice(0, 19).replace("T", " ")} UTC`;

/** A time as its distance from now on the service's clock, or with `exact` as a record would give it. */
export function Time({ at, exact = false }: { at: string; exact?: boolean }) {
  const aheadMs = Date.parse(at) - Date.parse(useSession().stillholds.transport.now());
  const [unit, unitMs] = UNITS.find(([, ms]) => Math.abs(aheadMs) >= ms) ?? [];
  const soon = aheadMs > 1000 ? "in under a minute" : "just now";
  const near = unit && unitMs ? relative.format(Math.trunc(aheadMs / unitMs), unit) : soon;
  return (
    <time dateTime={at} title={exact ? `${at}, ${near}` : exactly(at)}>
      {exact ? exactly(at) : near}
    </time>
  );
}

/** Such as "90 seconds" or "2 hours". */
export function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, size]) => ms % size === 0) ?? ["second", 1000];
  return new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" }).format(
    ms / unitMs,
  );
}
