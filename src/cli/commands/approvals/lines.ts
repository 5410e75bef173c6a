import { describeChange, oncePerClaim } from "#core/describe.ts";
import {
  describeStanding,
  narrowingTerms,
  repeatWarning,
  WHY_NO_VALUE,
} from "#core/describe-approval.ts";
import {
  type Approval,
  type ApprovalDetail,
  type ApprovalFact,
  type ApprovalRecord,
  isOpen,
} from "#core/schemas/approval.ts";
import type { Change } from "#core/schemas/artifact.ts";
import type { Named } from "#core/synced-claim.ts";
import { escapeUnseen } from "#core/unseen.ts";
import { factLabel, revisionLabel } from "../../io/arguments.ts";
import { columns, type Line, labelled, paint } from "../../io/output.ts";

/** Somebody's words, in quotes and on one line, so that they cannot pass for the command's own. */
const quoted = (text: string) => JSON.stringify(text);

const saying = ({ claim }: Named) => (claim?.text ? ` ${quoted(claim.text)}` : "");

const signed = (name: string, at: string, note?: string) =>
  `by ${name} at ${at}${note ? `: ${quoted(note)}` : ""}`;

/** All of a value, however long. The lines still parse as the same JSON. */
const jsonLines = (value: unknown, indent: string) =>
  JSON.stringify(value, null, 2)
    .split("\n")
    .map((line) => indent + line);

const section = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? ["", paint("bold", title), ...lines] : [];

/** Printing stops only what steers a terminal. An approver must also see what draws nothing. */
const revealed = (lines: Line[]): Line[] =>
  lines.map((line) =>
    typeof line === "string" ? escapeUnseen(line) : { ...line, rest: escapeUnseen(line.rest) },
  );

export function listLines(approvals: ApprovalRecord[]): Line[] {
  const rows = approvals.map((one) => [
    one.id,
    one.lineage,
    `${one.operation} on ${one.target}`,
    `${one.approvedBy.length} of ${one.needed}`,
    `${one.askedAt} by ${one.askedBy.name}`,
  ]);
  const heading = ["ID", "LINEAGE", "EFFECT", "APPROVED", "ASKED"];
  return columns([heading, ...rows.map((row) => row.map(escapeUnseen))]);
}

export function standingLine(approval: Approval): Line {
  const { id, state } = approval;
  const style = state === "approved" || state === "used" ? "green" : "red";
  return paint(
    state === "pending" ? "yellow" : style,
    `${id} is ${state}.`,
    ` ${describeStanding(approval)}`,
  );
}

export function effectLines({ operation, target, effect }: ApprovalDetail): Line[] {
  return revealed([
    "",
    paint("bold", "Effect", `: ${operation} on ${target}`),
    ...(effect === undefined
      ? ["  The request has ended, and only the effect's digest is kept."]
      : jsonLines(effect, "  ")),
  ]);
}

export function detailLines(approval: ApprovalDetail): Line[] {
  const { summary, facts, changed = [], suspect = [], earlier, askedBy } = approval;
  const waiting = isOpen(approval.state) ? suspect : [];
  const repeat = repeatWarning(approval);
  return revealed([
    standingLine(approval),
    ...(repeat ? [paint("yellow", repeat)] : []),
    ...section("What changed", oncePerClaim(changed).flatMap(changeLines)),
    ...section(
      "The gate will wait until these are read again",
      oncePerClaim(waiting).map((fact) => `  ${factLabel(fact)}${saying(fact)}: ${fact.cause}`),
    ),
    ...effectLines(approval),
    ...section(
      "The asker's own words, which nothing checks",
      summary ? [`  ${askedBy.name}: ${quoted(summary)}`] : [],
    ),
    ...section("Rests on", [
      ...facts.flatMap(factLines),
      ...(approval.factsTruncated ? ["  This list is not complete."] : []),
      ...(facts.length === 0 && !approval.factsTruncated
        ? ["  No fact, so no change to one will void this request."]
        : []),
    ]),
    ...section(
      "Earlier requests for this effect",
      labelled(earlier.map((one) => [one.state, `${one.id} ${endingOf(one) ?? ""}`.trimEnd()])),
    ),
    ...section("Request", recordLines(approval)),
  ]);
}

function changeLines(change: Change): string[] {
  const side = (value: unknown) => (value === undefined ? "(absent)" : JSON.stringify(value));
  // The sentence names a few short differences. Any more are listed under it.
  const sentence = describeChange(change);
  const rest = (change.diff ?? [])
    .map(({ path, from, to }) => `${path} ${side(from)} → ${side(to)}`.trimStart())
    .filter((difference) => !sentence.includes(difference));
  return [
    `  ${sentence}`,
    ...rest.map((difference) => `    ${difference}`),
    ...(change.diffTruncated ? ["    More differs than is shown."] : []),
  ];
}

function factLines(fact: ApprovalFact): string[] {
  const terms = narrowingTerms(fact).join("; ") || "pinned whole";
  return [
    `  ${factLabel(fact)}@${fact.generation}${saying(fact)} (${fact.status}), ${terms}`,
    ...(fact.noValue ? [`    ${WHY_NO_VALUE[fact.noValue]}`] : jsonLines(fact.value, "    ")),
  ];
}

function endingOf({ ended }: Approval): string | undefined {
  return ended && signed(ended.by.name, ended.at, ended.note);
}

function recordLines(approval: Approval): Line[] {
  const { approvedBy, needed, deduplicatesForMs, publishedBy, state } = approval;
  const publishers = publishedBy.map(({ name }) => name).join(", ");
  return labelled([
    ["lineage", approval.lineage],
    ["plan", `${revisionLabel(approval.artifact)}, published by ${publishers}`],
    ["asked", signed(approval.askedBy.name, approval.askedAt)],
    ["expires", isOpen(state) && approval.expiresAt],
    [
      "retries",
      deduplicatesForMs !== undefined &&
        `allowed for ${deduplicatesForMs / 1000} s, on the asker's word that the target runs it only once`,
    ],
    ["approvals", `${approvedBy.length} of ${needed}`],
    ...approvedBy.map(({ name, at, note }): [string, string] => [
      "approved",
      signed(name, at, note),
    ]),
    [state, endingOf(approval)],
    ["decision", approval.usedBy],
    ["lease", approval.leaseId],
  ]);
}
