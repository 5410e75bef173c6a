import type { Attempt } from "#core/fencing/attempt.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import type { HistoryPage } from "#core/schemas/history.ts";
import type { LineagePage, OutboxStatus } from "#core/schemas/lineage.ts";
import type { ServiceStatus } from "#core/schemas/service.ts";
import type { CronStatus } from "#core/schemas/source.ts";
import { StillholdsError } from "../error.ts";
import { Lineage } from "../lineage.ts";
import { everyItem } from "../pages.ts";
import { listSources, Source } from "../source.ts";
import { type CallOptions, sleep, type Transport } from "../transport.ts";
import { databaseFindings } from "./databases.ts";
import {
  clockFindings,
  cronFindings,
  type DoctorFinding,
  endpointFindings,
  isBacklog,
  lineageFindings,
  outcomeFinding,
  sourceFindings,
} from "./findings.ts";

export interface DoctorQuery {
  /** With either, only the objects named are asked. That works while D1, which lists them, is down. */
  lineage?: string | undefined;
  source?: string | undefined;
}

export interface Diagnosis {
  healthy: boolean;
  problems: DoctorFinding[];
  /** `all` is false if there were more objects than one run asks. Those in trouble are listed first. */
  checked: { lineages: number; sources: number; all: boolean };
}

const AT_ONCE = 8;
const NAMED_ATTEMPTS = 20;
const NAMED_OUTCOMES = 20;
const OUTAGES = ["unreachable", "timeout", "bad_answer"];

type About = Pick<DoctorFinding, "lineage" | "source">;

export async function doctor(
  transport: Transport,
  query: DoctorQuery,
  options: CallOptions | undefined,
): Promise<Diagnosis> {
  const problems: DoctorFinding[] = [];
  const checked = { lineages: 0, sources: 0, all: true };
  const named = query.lineage !== undefined || query.source !== undefined;
  const now = () => Date.parse(transport.now());
  /** @returns Whether the check could be made. */
  const check = async (about: About, look: () => Promise<Iterable<DoctorFinding>>) => {
    try {
      for (const finding of await look()) problems.push({ ...about, ...finding });
      return true;
    } catch (error) {
      if (!(error instanceof StillholdsError)) throw error;
      // A list may still name an object that has just been deleted.
      if (error.status === 404 && !named && (about.lineage || about.source)) return true;
      if ((error.status ?? 503) < 500 && !OUTAGES.includes(error.code)) throw error;
      problems.push({
        ...about,
        code: error.problem?.quota ? "quota_spent" : "unreachable",
        detail: error.message,
        fix: "npx wrangler tail",
      });
      return false;
    }
  };

  const answered = await check({}, async () => {
    const status = await transport.get<ServiceStatus>("/v1/status", {}, options);
    if (status.database.pendingMigrations.length > 0) return databaseFindings(status);
    const cron = await transport.get<CronStatus>("/v1/cron", {}, options);
    return [
      ...databaseFindings(status),
      ...clockFindings(now(), Date.now()),
      ...cronFindings(cron, status, now()),
      ...endpointFindings(status.failingEndpoints),
    ];
  });
  /** An object that has just woken does not know why its events wait. Asking for its history has it try. */
  async function withCause<Status>(
    object: { base: string; status(options?: CallOptions): Promise<Status> },
    outboxOf: (status: Status) => OutboxStatus,
  ): Promise<Status> {
    const status = await object.status(options);
    const outbox = outboxOf(status);
    if (outbox.failure || !isBacklog(outbox, now())) return status;
    await transport.get(`${object.base}/history`, { limit: 1 }, options).catch(() => {});
    return object.status(options);
  }
  const checkLineage = (name: string, hasAttempts: boolean) =>
    check({ lineage: name }, async () => {
      const lineage = new Lineage(transport, name);
      const status = await withCause(lineage, ({ history }) => history);
      checked.lineages++;
      const attempts = hasAttempts ? await waiting(lineage, options) : [];
      const outcomes = status.unknownOutcomes ? await unknownOutcomes(lineage, options) : [];
      return [...lineageFindings(status, attempts, now()), ...outcomes];
    });
  const checkSource = (name: string) =>
    check({ source: name }, async () => {
      const source = new Source(transport, name);
      const status = await withCause(source, ({ outbox }) => outbox);
      checked.sources++;
      const last = { after: status.outbox.seq - 1, limit: 1 };
      const page = status.unsettled
        ? await transport.get<HistoryPage>(`${source.base}/history`, last, options)
        : undefined;
      return sourceFindings(status, page?.events[0]?.at, now());
    });

  if (query.lineage !== undefined) await checkLineage(query.lineage, true);
  if (query.source !== undefined) await checkSource(query.source);
  if (!named && answered) {
    // A new or newly troubled object takes a moment to show in the lists.
    await sleep(SERVICE_LIMITS.trailMs, options?.signal);
    await check({}, async () => {
      const lineages = everyItem(
        transport,
        "/v1/lineages",
        {},
        options,
        (page: LineagePage) => page.lineages,
      );
      const ends = [
        await each(lineages, (row) => checkLineage(row.name, row.attempts !== undefined)),
        await each(listSources(transport, {}, options), (row) => checkSource(row.name)),
      ];
      checked.all = ends.every(Boolean);
      return [];
    });
  }
  const place = ({ lineage, source }: DoctorFinding) => lineage ?? source ?? "";
  problems.sort((a, b) => place(a).localeCompare(place(b)));
  return { healthy: problems.length === 0, problems, checked };
}

async function waiting(lineage: Lineage, options: CallOptions | undefined): Promise<Attempt[]> {
  const found: Attempt[] = [];
  for (const state of ["disputed", "indeterminate"] as const) {
    for await (const attempt of lineage.attempts.list({ state }, options)) {
      if (!attempt.dismissed && found.push(attempt) === NAMED_ATTEMPTS) return found;
    }
  }
  return found;
}

async function unknownOutcomes(lineage: Lineage, options: CallOptions | undefined) {
  const found: DoctorFinding[] = [];
  for await (const lease of lineage.leases.unknownOutcomes(options)) {
    if (found.push(outcomeFinding(lineage.name, lease)) === NAMED_OUTCOMES) break;
  }
  return found;
}

/** @returns Whether it reached the end of the list. */
async function each<Row>(rows: AsyncIterable<Row>, work: (row: Row) => Promise<unknown>) {
  const taken: Row[] = [];
  for await (const row of rows) if (taken.push(row) > SERVICE_LIMITS.doctorObjects) break;
  const queue = taken.slice(0, SERVICE_LIMITS.doctorObjects).values();
  const worker = async () => {
    for (const row of queue) await work(row);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  return taken.length <= SERVICE_LIMITS.doctorObjects;
}
