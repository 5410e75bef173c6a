import type { HistoryPage } from "#core/schemas/history.ts";
import type { OutboxStatus } from "#core/schemas/lineage.ts";
import { Lineage } from "../lineage.ts";
import { Source } from "../source.ts";
import type { CallOptions, Transport } from "../transport.ts";
import type { DoctorFinding } from "./finding.ts";
import {
  attemptFinding,
  isBacklog,
  lineageFindings,
  outboxFindings,
  outcomeFinding,
  sourceFindings,
} from "./findings.ts";
import type { Deployment } from "./fixes.ts";

/** The attempts, and the outcomes, that are named for one lineage. */
const NAMED = 20;

/** What asking one object takes. */
export interface Visit {
  transport: Transport;
  deployment: Deployment;
  options: CallOptions | undefined;
}

const nowAt = ({ transport }: Visit) => Date.parse(transport.now());

/** An object that has just woken does not know why its events wait. Asking for its history has it try. */
async function withCause<Status>(
  visit: Visit,
  object: { base: string; status(options?: CallOptions): Promise<Status> },
  outboxOf: (status: Status) => OutboxStatus,
): Promise<Status> {
  const { transport, options } = visit;
  const status = await object.status(options);
  const outbox = outboxOf(status);
  if (outbox.failure || !isBacklog(outbox, nowAt(visit))) return status;
  await transport.get(`${object.base}/history`, { limit: 1 }, options).catch(() => {});
  return object.status(options);
}

export async function examineLineage(
  visit: Visit,
  name: string,
  hasAttempts: boolean,
): Promise<DoctorFinding[]> {
  const lineage = new Lineage(visit.transport, name);
  const status = await withCause(visit, lineage, ({ history }) => history);
  return [
    ...lineageFindings(status),
    ...outboxFindings(status.history, nowAt(visit), visit.deployment),
    ...(hasAttempts ? await waitingAttempts(lineage, visit) : []),
    ...(status.unknownOutcomes ? await unknownOutcomes(lineage, visit) : []),
  ];
}

export async function examineSource(visit: Visit, name: string): Promise<DoctorFinding[]> {
  const { transport, deployment, options } = visit;
  const source = new Source(transport, name);
  const status = await withCause(visit, source, ({ outbox }) => outbox);
  const last = { after: status.outbox.seq - 1, limit: 1 };
  const page = status.unsettled
    ? await transport.get<HistoryPage>(`${source.base}/history`, last, options)
    : undefined;
  return [
    ...sourceFindings(status, page?.events[0]?.at),
    ...outboxFindings(status.outbox, nowAt(visit), deployment),
  ];
}

async function waitingAttempts(lineage: Lineage, { options }: Visit): Promise<DoctorFinding[]> {
  const found: DoctorFinding[] = [];
  for (const state of ["disputed", "indeterminate"] as const) {
    for await (const attempt of lineage.attempts.list({ state }, options)) {
      if (!attempt.dismissed && found.push(attemptFinding(attempt)) === NAMED) return found;
    }
  }
  return found;
}

async function unknownOutcomes(lineage: Lineage, { options }: Visit): Promise<DoctorFinding[]> {
  const found: DoctorFinding[] = [];
  for await (const lease of lineage.leases.unknownOutcomes(options)) {
    if (found.push(outcomeFinding(lineage.name, lease)) === NAMED) break;
  }
  return found;
}
