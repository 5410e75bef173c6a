// Takes one write from its reads to the gate's decision. Only that decision lets it be forwarded.
import { decide } from "#client/leases.ts";
import type { Lineage } from "#client/lineage.ts";
import { path } from "#client/transport.ts";
import { LIMITS, PROXY_LIMITS } from "#core/limits.ts";
import type { Approval } from "#core/schemas/approval.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { Decision } from "#core/schemas/lease.ts";
import type { Readings } from "../reads/again.ts";
import type { Read } from "../reads/memory.ts";
import type { Session } from "../session.ts";
import { type Change, changeIn, type Grounds } from "./grounds.ts";
import { doubtAbout, factsOf, planFor, shortDigest } from "./plan.ts";
import type { Terms } from "./terms.ts";

/** The `reference` of a decision on a write with no read behind it. */
export const RESTED_ON_NOTHING = "rested-on-nothing";

export interface Write extends Grounds {
  terms: Terms;
  /** The same for each round of a call that the server interrupts to ask for input. */
  callId: string;
  /** When the call has waited for an approval long enough, by `performance.now()`. */
  deadline: number;
  signal: AbortSignal;
}

/** What the proxy found when it made the reads again. */
export interface Findings extends Pick<Grounds, "unread" | "dropped"> {
  changes: Change[];
  unanswered: Read[];
}

export interface Judgement extends Findings {
  lineage: Lineage;
  artifact: RevisionRef;
  decision: Decision;
  approval: Approval | undefined;
}

export function findingsIn({ grounds, unread, dropped }: Grounds, now: Readings): Findings {
  const findings: Findings = { changes: [], unanswered: [], unread, dropped };
  for (const ground of grounds) {
    const value = now.get(ground.read.key);
    const change = value === undefined ? undefined : changeIn(ground, value);
    if (value === undefined) findings.unanswered.push(ground.read);
    if (change) findings.changes.push(change);
  }
  return findings;
}

export const isClear = ({ changes, unanswered, unread, dropped }: Findings): boolean =>
  changes.length + unanswered.length + unread.length + dropped.length === 0;

/**
 * @param readNow Makes the reads again. It is called once more after any wait.
 * @throws If the service cannot be asked, or the host cancels the call before the gate is.
 */
export async function judgeWrite(
  session: Session,
  write: Write,
  readNow: () => Promise<Readings>,
): Promise<Judgement> {
  const { terms, signal } = write;
  const { act, onceKey } = terms;
  const shadow = session.shadow !== undefined;
  const facts = factsOf(write.grounds, session.tools);
  const { gateMs = PROXY_LIMITS.gateMs } = session.config.limits ?? {};
  let readAt = 0;
  const read = async () => {
    const now = await readNow();
    readAt = performance.now();
    return now;
  };
  const published = session.service().then(async (service) => {
    const lineage = service.lineage(terms.lineage);
    return { lineage, plan: await planFor(lineage, act, [...facts.values()]) };
  });
  // The plan rests on what the model saw, so it is published while the reads are out.
  const [first] = await Promise.all([read(), published.catch(() => {})]);
  const { lineage, plan } = await published;

  async function gate(findings: Findings, now: Readings) {
    signal.throwIfAborted();
    const doubts = [
      ...findings.unanswered.map(({ name }) => doubtAbout(name, "unanswered")),
      ...findings.unread.map(({ read }) => doubtAbout(read, "unread")),
      ...findings.dropped.map(({ name }) => doubtAbout(name, "dropped")),
    ];
    const artifact =
      doubts.length > 0 ? await planFor(lineage, act, [...facts.values(), ...doubts]) : plan;
    const changed = new Set(findings.changes.map(({ ground }) => ground));
    const reads = [...facts].map(([ground, { key, version }]) => ({
      key,
      version: changed.has(ground) ? `changed-${shortDigest(now.get(ground.read.key))}` : version,
    }));
    const request = {
      ...act,
      artifact,
      reads,
      onceKey,
      assurance: "observed",
      ttlMs: LIMITS.leaseMs,
      callId: write.callId,
      reference: reads.length + doubts.length === 0 ? RESTED_ON_NOTHING : undefined,
      shadow: shadow || undefined,
    };
    // It is never aborted, since an allow that is lost on the way would use up its onceKey.
    const to = path`/v1/lineages/${lineage.name}/gate`;
    const decision = await decide(lineage.transport, to, request, undefined);
    // A service that is starting or slow leaves time for a change that the gate did not hear of.
    const isLate = decision.allowed && performance.now() - readAt > gateMs;
    return {
      ...(isLate ? findingsIn(write, await read()) : findings),
      lineage,
      artifact,
      decision,
    };
  }

  const findings = findingsIn(write, first);
  const mayAsk = !shadow && isClear(findings);
  if (!mayAsk || !terms.needsApproval) {
    const judged = await gate(findings, first);
    const ruleAsks = !judged.decision.allowed && judged.decision.code === "approval_required";
    if (!mayAsk || !ruleAsks) return { ...judged, approval: undefined };
  }

  signal.throwIfAborted();
  if (!terms.whole)
    throw new Error(
      `It needs approval, and an approver can be shown ${LIMITS.valueBytes} bytes at most.`,
    );
  const asked = await lineage.approvals.ask({ ...act, artifact: plan, summary: summaryOf(write) });
  if (asked.state !== "pending") return { ...(await gate(findings, first)), approval: asked };
  session.log(`${act.operation} waits for approval: ${pageOf(lineage, asked)}`);
  const timeoutMs = Math.max(0, write.deadline - performance.now());
  const approval = await lineage.approvals.wait(asked, { timeoutMs, signal });
  const now = await read();
  return { ...(await gate(findingsIn(write, now), now)), approval };
}

export function pageOf(lineage: Lineage, approval: Approval): string {
  return lineage.transport.url + path`/console/#/approvals/${lineage.name}/${approval.id}`;
}

function summaryOf({ grounds, terms }: Write): string {
  const names = [...new Set(grounds.map(({ read }) => read.name))].join(", ");
  const after = names ? `after it read ${names}` : "and the call rests on no read";
  return `An agent called ${terms.act.operation} through the proxy, ${after}.`.slice(
    0,
    LIMITS.noteChars,
  );
}
