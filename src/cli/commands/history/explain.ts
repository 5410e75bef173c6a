import type { Command } from "commander";
import { withClaimTexts } from "#client/claim-texts.ts";
import type { Explanation } from "#client/index.ts";
import { wordedDenial } from "#core/describe.ts";
import { narrowingTerms } from "#core/describe-approval.ts";
import { describeAttested } from "#core/fencing/describe-attested.ts";
import { WITHHELD } from "#core/fencing/receipt.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { factLabel, wordedLabel } from "../../io/arguments.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { jsonOption, narrowedByLineage, type SharedOptions } from "../../io/options.ts";
import { type Line, labelled, show } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { watchUnasked } from "../../io/unasked.ts";

type Explained = Omit<Explanation, "next">;

const EXPLAINED_DECISIONS = 100;

export function explainCommand(command: Command): void {
  narrowedByLineage(command, "look for the reference in this lineage only")
    .arguments("[decision]")
    .description("Show what a decision rested on, and what came of it")
    .addOption(jsonOption())
    .option("--reference <text>", "explain the decisions that carry this reference")
    .action(explain);
}

async function explain(
  id: string | undefined,
  options: SharedOptions & { reference?: string },
): Promise<void> {
  const { reference, lineage } = options;
  if (id !== undefined && reference === undefined) {
    const explained = await connect().operations.explain(id);
    const lines = options.json ? [] : await linesOf(explained);
    return show(options, explained, () => lines);
  }
  if (id !== undefined || reference === undefined)
    throw new UsageError("Give a decision's id, or --reference: one of the two.");

  const { operations } = connect();
  const decisions: Explained[] = [];
  let more = false;
  let mayLackNewest = false;
  const onMayLackNewest = () => {
    mayLackNewest = true;
  };
  const { onUnaskedDatabases, ...unasked } = watchUnasked();
  const why = lineage
    ? `${lineage} has events that are still waiting for D1.`
    : "pass --lineage to be sure.";
  for await (const found of operations.findDecisions(
    { reference, lineage },
    { onMayLackNewest, onUnaskedDatabases },
  )) {
    more = decisions.length === EXPLAINED_DECISIONS;
    if (more) break;
    decisions.push(await operations.explain(found.id));
  }
  if (decisions.length === 0) process.exitCode = EXIT.failed;
  const lines: Line[] = [];
  for (const explained of options.json ? [] : decisions)
    lines.push(...(await linesOf(explained)), "");
  show(options, { decisions, more, mayLackNewest, ...unasked.fields() }, () => [
    ...lines,
    ...unasked.lines(),
    ...(decisions.length + unasked.lines().length === 0
      ? ["History has no decision with that reference."]
      : []),
    ...(more ? ["There are older ones. GET /v1/decisions?reference= lists them all."] : []),
    ...(mayLackNewest ? [`The newest decisions may be missing: ${why}`] : []),
  ]);
}

function linesOf(explained: Explained): Promise<Line[]> {
  const lineage = connect().lineage(explained.decision.lineage);
  return withClaimTexts(lineage, (textOf) => describe(explained, textOf));
}

function describe(
  { decision, revisions, facts, complete, ...fenced }: Explained,
  textOf: TextOf,
): Line[] {
  const { key, evidence, reported } = decision;
  const attested = fenced.attestation && describeAttested(fenced.attestation.statement, factLabel);
  const allowed =
    decision.type === "gate.allowed" ? "allowed" : "validated, which consumed nothing";
  return [
    `${decision.id}: ${decision.allowed ? allowed : `denied (${decision.code})`}`,
    ...labelled([
      ["why", wordedDenial(decision, textOf).detail],
      ["at", decision.at],
      ["lineage", decision.lineage],
      ["key", `${key.name} (${key.id})`],
      ["artifact", wordedLabel(decision.artifact, textOf)],
      ["effect", `${decision.operation} on ${decision.target}, ${decision.effectDigest}`],
      ["assurance", decision.assurance],
      [
        "rules",
        decision.rules
          ?.map(
            (rule) =>
              `${rule.name} version ${rule.version}${rule.mode === "shadow" ? " (shadow)" : ""}`,
          )
          .join(", "),
      ],
      ["would deny", decision.wouldDeny?.map(({ rule, code }) => `${rule} (${code})`).join(", ")],
      ["lease", decision.leaseId],
      ["once key", decision.onceKey],
      ["approval", decision.approval?.id],
      [
        "approved",
        decision.approval?.approvedBy?.map(({ name, at }) => `by ${name} at ${at}`).join(", "),
      ],
      ["retry key", decision.idempotencyKey],
      ["shadow", decision.shadow && "The caller would run the effect even if it was denied."],
      ["reference", decision.reference],
      ["trace", decision.traceparent],
      ["evidence", evidence && `read by ${evidence.authority} at ${evidence.observedAt}`],
      ["re-read", decision.readCount ? `${decision.readCount} of its facts` : undefined],
    ]),
    ...labelled(
      (decision.waivers ?? []).map((waiver) => [
        "waiver",
        `${factLabel(waiver)}, by ${waiver.by.name} until ${waiver.until}: ${waiver.reason}`,
      ]),
    ),
    ...labelled(
      revisions.map(({ artifact, kind, publishedAt, publishedBy }) => [
        "revision",
        `${wordedLabel(artifact, textOf)}, a ${kind} published by ${publishedBy.name} at ${publishedAt}`,
      ]),
    ),
    ...labelled(
      facts.map((fact) => [
        fact.required ? "fact" : "optional",
        `${factLabel(fact)}@${fact.generation} at version ${fact.version ?? "unknown"}, pinned by ${wordedLabel(fact.pinnedBy, textOf)}${narrowly(fact)}`,
      ]),
    ),
    ...labelled([
      ["missing", !complete && "History lacks some of the revisions that this rested on."],
      [
        "outcome",
        reported
          ? `${reported.outcome}, said ${reported.by.name} at ${reported.at}. ${reported.note ?? ""}`
          : decision.type === "gate.allowed" && !fenced.attempt && "none was reported",
      ],
      ["attempt", fenced.attempt && `${fenced.attempt.id} is ${fenced.attempt.state}`],
      ["receipt", receiptOf(fenced)],
      ["attested", fenced.attestation?.jws],
      ["enforced", attested?.enforced],
      ["gate only", attested?.gateChecked],
    ]),
  ];
}

function narrowly(fact: Explained["facts"][number]): string {
  if (!fact.narrowing) return "";
  const { version, generation } = fact.judgedOn ?? {};
  const which = generation === undefined ? "as read for this call" : `generation ${generation}`;
  const judged = version === undefined ? "" : `, last judged on version ${version} (${which})`;
  return `. A narrow pin, ${narrowingTerms(fact).join("; ")}${judged}`;
}

function receiptOf({ receipt, noReceipt }: Pick<Explained, "receipt" | "noReceipt">) {
  if (noReceipt === "not_signed_yet") return "It could not be signed just now. Try again.";
  return noReceipt ? `None. ${WITHHELD[noReceipt]}` : receipt?.jws;
}
