import { Icon } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "plain";

const WORDS: [Tone, string[]][] = [
  ["good", ["fresh", "current", "healthy", "allowed", "committed", "done", "approved", "used"]],
  ["warn", ["suspect", "indeterminate", "prepared", "recovering", "unknown", "pending"]],
  ["bad", ["stale", "disputed", "revoked", "faulted", "denied", "moved", "rejected", "void"]],
];

/** A word that the console does not know is plain, never good. */
export function toneOf(status: string): Tone {
  return WORDS.find(([, words]) => words.includes(status))?.[0] ?? "plain";
}

/** A status as colour, shape and word, so that none of the three has to be enough. */
export function Badge({ status, tone = toneOf(status) }: { status: string; tone?: Tone }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={tone} />
      {status.replaceAll("_", " ")}
    </span>
  );
}
