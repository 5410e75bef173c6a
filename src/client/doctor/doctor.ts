import { SERVICE_LIMITS } from "#core/limits.ts";
import type { Overview } from "#core/schemas/overview.ts";
import type { ServiceStatus } from "#core/schemas/service.ts";
import type { CronStatus } from "#core/schemas/source.ts";
import type { DirectoryStatus, Trouble } from "#core/schemas/trouble.ts";
import { inPool } from "#shared/pool.ts";
import { StillholdsError } from "../error.ts";
import { everyItem } from "../pages.ts";
import { type CallOptions, sleep, type Transport } from "../transport.ts";
import { databaseFindings } from "./databases.ts";
import { examineLineage, examineSource, type Visit } from "./examine.ts";
import type { DoctorFinding } from "./finding.ts";
import { endpointFindings } from "./findings.ts";
import { command, isOnThisMachine } from "./fixes.ts";
import { clockFindings, cronFindings, outageFinding, writeFindings } from "./service.ts";

export interface DoctorQuery {
  /** With either, only the objects named are asked. That works while D1, which lists them, is down. */
  lineage?: string | undefined;
  source?: string | undefined;
}

export interface Diagnosis {
  healthy: boolean;
  problems: DoctorFinding[];
  /** `all` is false if the lists could not be relied on, and there were more objects than one run asks. */
  checked: { lineages: number; sources: number; all: boolean };
  /** The denials of the last hour, if there were any. They are the gate at work, and so no problem. */
  denied?: { count: number; lineages: number } | undefined;
}

const AT_ONCE = 8;
const OUTAGES = ["unreachable", "timeout", "bad_answer"];

type Kind = "lineage" | "source";
type About = Pick<DoctorFinding, Kind>;
interface Listed {
  name: string;
  troubles?: Trouble[];
  faulted?: boolean;
  attempts?: unknown;
}

/** One run of the doctor. Objects list their own troubles in D1, so only those that have some are asked. */
class Examination implements Visit {
  readonly problems: DoctorFinding[] = [];
  readonly checked = { lineages: 0, sources: 0, all: true };
  readonly deployment;
  denied: Diagnosis["denied"];
  #isMigrated = true;

  constructor(
    readonly transport: Transport,
    readonly options: CallOptions | undefined,
  ) {
    // This is a guess until the service has answered.
    this.deployment = { url: transport.url, isServe: isOnThisMachine(transport.url) };
  }

  #get<T>(path: string): Promise<T> {
    return this.transport.get<T>(path, {}, this.options);
  }

  /** Keeps what `look` finds, or the outage that it meets. Resolves to whether it could look. */
  async #check(about: About, look: () => Promise<Iterable<DoctorFinding>>): Promise<boolean> {
    try {
      for (const finding of await look()) this.problems.push({ ...about, ...finding });
      return true;
    } catch (error) {
      if (!(error instanceof StillholdsError)) throw error;
      if ((error.status ?? 503) < 500 && !OUTAGES.includes(error.code)) throw error;
      this.problems.push({ ...about, ...outageFinding(error, this.deployment) });
      return false;
    }
  }

  checkService(): Promise<boolean> {
    const { deployment, transport } = this;
    return this.#check({}, async () => {
      const status = await this.#get<ServiceStatus>("/v1/status");
      if (status.runsIn) deployment.isServe = status.runsIn === "serve";
      this.#isMigrated = status.database.pendingMigrations.length === 0;
      if (!this.#isMigrated) return databaseFindings(status, deployment);
      const cron = await this.#get<CronStatus>("/v1/cron");
      const now = Date.parse(transport.now());
      return [
        ...databaseFindings(status, deployment),
        ...clockFindings(now, Date.now()),
        ...cronFindings(cron, status, now, deployment),
        ...endpointFindings(status.failingEndpoints),
      ];
    });
  }

  checkOne(kind: Kind, name: string, hasAttempts = true): Promise<boolean> {
    return this.#check({ [kind]: name }, async () => {
      const found = await (kind === "lineage"
        ? examineLineage(this, name, hasAttempts)
        : examineSource(this, name));
      this.checked[`${kind}s`]++;
      return found;
    });
  }

  async checkAll(): Promise<void> {
    // A new or newly troubled object takes a moment to show in the lists.
    await sleep(SERVICE_LIMITS.trailMs, this.options?.signal);
    await this.#check({}, async () => {
      // A service of the first release lacks this route, and its lists name only some troubles.
      const directory = this.#isMigrated
        ? await unlessGone(this.#get<DirectoryStatus>("/v1/directory"))
        : undefined;
      if (directory) this.problems.push(...writeFindings(directory, this.deployment));
      const isCurrent = directory !== undefined && !directory.writeFailure;
      await this.#checkListed("lineage", isCurrent);
      await this.#checkListed("source", isCurrent);
      if (!isCurrent) return [];
      Object.assign(this.checked, { lineages: directory.lineages, sources: directory.sources });
      const { denied, lineageCount } = await this.#get<Overview>("/v1/overview");
      if (denied.count > 0) this.denied = { count: denied.count, lineages: lineageCount };
      return [];
    });
  }

  /** If the list is not current, healthy-looking objects are asked too, as far as one run goes. */
  async #checkListed(kind: Kind, isCurrent: boolean): Promise<void> {
    const rows = everyItem(
      this.transport,
      `/v1/${kind}s`,
      { only: isCurrent ? "troubled" : undefined },
      this.options,
      (page: Record<`${Kind}s`, Listed[]> & { next: string | null }) => page[`${kind}s`],
    );
    const asked: Listed[] = [];
    for await (const row of rows) {
      if (asked.length < SERVICE_LIMITS.doctorObjects) asked.push(row);
      else if (isCurrent) this.problems.push(...listedFindings(kind, row));
      else {
        this.checked.all = false;
        break;
      }
    }
    // A list may still name an object that has just been deleted.
    await inPool(asked, AT_ONCE, ({ name, attempts }) =>
      unlessGone(this.checkOne(kind, name, attempts !== undefined)),
    );
  }
}

function unlessGone<T>(pending: Promise<T>): Promise<T | undefined> {
  return pending.catch((error: unknown) => {
    if (error instanceof StillholdsError && error.status === 404) return undefined;
    throw error;
  });
}

/** For an object past those that one run asks. A line that the first release wrote has no `troubles`. */
function listedFindings(kind: Kind, { name, troubles, faulted }: Listed): DoctorFinding[] {
  const ofLineage = faulted ? "lineage_faulted" : "attempt_indeterminate";
  return (troubles ?? [kind === "source" ? "source_suspect" : ofLineage]).map((code) => ({
    [kind]: name,
    code,
    detail: "It lists this trouble. Ask it alone for the details.",
    ...command("read", "doctor", `--${kind}`, name),
  }));
}

export async function doctor(
  transport: Transport,
  { lineage, source }: DoctorQuery,
  options: CallOptions | undefined,
): Promise<Diagnosis> {
  const examination = new Examination(transport, options);
  const answered = await examination.checkService();
  if (lineage !== undefined) await examination.checkOne("lineage", lineage);
  if (source !== undefined) await examination.checkOne("source", source);
  if (answered && lineage === undefined && source === undefined) await examination.checkAll();
  const { problems, checked, denied } = examination;
  const place = (finding: DoctorFinding) => finding.lineage ?? finding.source ?? "";
  problems.sort((a, b) => place(a).localeCompare(place(b)));
  return { healthy: problems.length === 0, problems, checked, ...(denied && { denied }) };
}
