import type { Attempt, CallOptions, Lineage } from "#client/index.ts";
import { to } from "../address.ts";
import { useList } from "../load.ts";
import { Badge } from "../ui/badge.tsx";
import { Links } from "../ui/links.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Command, DecisionLink, EffectName } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { TabProps } from "./tab.ts";

async function* waiting(lineage: Lineage, options: CallOptions): AsyncGenerator<Attempt> {
  for (const state of ["disputed", "indeterminate"] as const) {
    for await (const attempt of lineage.attempts.list({ state }, options)) {
      if (!attempt.dismissed) yield attempt;
    }
  }
}

export function AttemptsTab({ lineage, query }: TabProps) {
  const all = query.get("show") === "all";
  const listed = useList([all], (options) =>
    all ? lineage.attempts.list({}, options) : waiting(lineage, options),
  );
  const links = [
    { text: "Need recovery", href: to.lineage(lineage.name, "attempts"), current: !all },
    { text: "All", href: to.lineage(lineage.name, "attempts", { show: "all" }), current: all },
  ];
  return (
    <>
      <Links label="Attempts" look="choices" links={links} />
      <List
        label="Attempts"
        listed={listed}
        keyOf={({ id }) => id}
        columns={{
          Prepared: ({ decisionId, preparedAt }) => (
            <DecisionLink id={decisionId} at={preparedAt} />
          ),
          State: ({ state }) => <Badge status={state} />,
          Effect: (row) => <EffectName of={row} />,
          Sends: ({ sends }) => sends,
          "What is known": (attempt) => <Fate {...attempt} />,
        }}
        empty={
          <Empty title={all ? "No recent attempts" : "No attempt needs recovery"}>
            A fenced effect makes an attempt. It needs recovery when nobody knows whether the target
            ran it.
          </Empty>
        }
      />
    </>
  );
}

function describe(outcome: NonNullable<Attempt["outcome"]>): string {
  return outcome.outcome === "committed"
    ? `committed it as ${outcome.commitId}`
    : `did not run it (${outcome.reason})`;
}

function sentenceFor({ outcome, contradiction, cause, status, state }: Attempt): string {
  if (outcome && contradiction)
    return `The target said that it ${describe(outcome)}, and then that it ${describe(contradiction)}.`;
  if (outcome) return `The target ${describe(outcome)}.`;
  if (state === "prepared") return "On its way to the target.";
  return `The effect may or may not have run (${[cause, status && `HTTP ${status}`].filter(Boolean).join(", ")}).`;
}

/** What is known of an attempt, and the command that moves it on. */
export function Fate(attempt: Attempt) {
  const { id, lineage, state, dismissed } = attempt;
  const ordinary = attempt.precondition.mechanism === "ordinary";
  return (
    <div class="stack">
      <p>{sentenceFor(attempt)}</p>
      {dismissed && (
        <p class="dim">
          Dismissed <Time at={dismissed.at} />: {dismissed.reason}
        </p>
      )}
      {!dismissed && state === "indeterminate" && (
        <Command words={["attempts", ordinary ? "record" : "recover", id, "--lineage", lineage]} />
      )}
      {!dismissed && state === "indeterminate" && ordinary && (
        <p class="dim">Look at the target first, and add --committed ID or --not-committed.</p>
      )}
      {!dismissed && state === "disputed" && (
        <Command
          words={[
            "attempts",
            "dismiss",
            id,
            "--lineage",
            lineage,
            "--reason",
            "Checked at the target",
          ]}
        />
      )}
    </div>
  );
}
