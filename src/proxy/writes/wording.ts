// What the model is told. These texts quote results, so they go to the host and nowhere else.
import { quote } from "#core/problem.ts";
import type { Failure } from "#core/schemas/narrowing.ts";
import { RESOURCES } from "../config/tools.ts";
import type { Part } from "../reads/change.ts";
import type { Read } from "../reads/memory.ts";
import type { Change } from "./grounds.ts";
import { isClear, type Judgement, pageOf } from "./judgement.ts";

const NAMED_READS = 30;
const ARGUMENT_CHARS = 400;

export interface PartOfRead {
  read: Read;
  part: Part;
}

function nameOf({ name, args }: Read): string {
  const text = JSON.stringify(name === RESOURCES ? args.uri : args);
  return `${name} ${text.length > ARGUMENT_CHARS ? `${text.slice(0, ARGUMENT_CHARS)}…` : text}`;
}

function list(heading: string, items: string[]): string[] {
  const lines = [...new Set(items)];
  const more = lines.length > NAMED_READS ? [`- and ${lines.length - NAMED_READS} more`] : [];
  return lines.length > 0
    ? [heading, ...lines.slice(0, NAMED_READS).map((line) => `- ${line}`), ...more]
    : [];
}

const partsOf = (parts: Part[]) => parts.map(({ text }) => text).join(", ");

const REMARKS: Partial<Record<Failure, string>> = {
  condition_false: "The condition under which that is harmless no longer holds.",
  condition_failed: "The configuration's condition could not be evaluated on it.",
  field_absent: "The configuration names a field that the result does not have.",
  over_budget: "It is too large to be judged narrowly.",
};

function changeLine({ ground, parts, failure }: Change): string {
  return `${nameOf(ground.read)}: ${partsOf(parts)}. ${REMARKS[failure] ?? ""}`.trimEnd();
}

/** The entry under `reads` that would leave this part out. */
export function excuseFor(name: string, { path, lineStart }: Omit<Part, "text">): string {
  const everyElement = path.replace(/\/\d+(?=\/|$)/g, "/*");
  const lines = lineStart === undefined ? "ignore: true" : `exceptLines: [${quote(lineStart)}]`;
  return `${quote(name)}: { ${path ? `except: [${quote(everyElement)}]` : lines} }`;
}

export function adviceOn({ read, part }: PartOfRead): string {
  const what = part.path || (part.lineStart ? `The line ${quote(part.lineStart)}` : "The result");
  return (
    `${what} of ${read.name} differs every time it is read. If that does not matter, whoever runs ` +
    `the proxy can put this under reads in its configuration: ${excuseFor(read.name, part)}`
  );
}

export function denialOf(tool: string, judged: Judgement, restless: PartOfRead[]): string {
  const { decision, approval, lineage, changes, unanswered, unread, dropped } = judged;
  const lines = [
    ...list(
      "What you read has changed. Repeat these reads, then decide whether the call is still right:",
      changes.map(changeLine),
    ),
    ...list(
      "These reads could not be checked, because the server did not answer. Try again later:",
      unanswered.map(nameOf),
    ),
    ...list(
      "Make these reads first:",
      unread.map(({ read, match }) => (match ? `${read}, where ${match}` : read)),
    ),
    ...list(
      "These reads are too old to be checked, or their tool has gone. Repeat those that the call depends on, then call it again:",
      dropped.map(nameOf),
    ),
    ...new Set(restless.map(adviceOn)),
  ];
  if (isClear(judged) && !decision.allowed) {
    if (approval?.state === "pending" && decision.code === "approval_required")
      lines.push(
        `Its approval ${approval.id} is pending. Tell the user, who can decide it at ${pageOf(lineage, approval)}`,
        "Then make the same call again, with the same arguments.",
      );
    else lines.push(decision.detail, decision.next);
    if (approval?.ended?.note) lines.push(`The approver's note: ${quote(approval.ended.note)}`);
  }
  const code = decision.allowed ? "" : ` (${decision.code}, decision ${decision.decisionId})`;
  return [`Stillholds did not run ${tool}${code}.`, ...lines].join("\n");
}

export function ownChangesOf(changed: { read: Read; parts: Part[] }[]): string {
  const lines = changed.map(({ read, parts }) => `${nameOf(read)}: ${partsOf(parts)}`);
  return list("Stillholds: across this call, what you had read changed as follows.", lines).join(
    "\n",
  );
}
