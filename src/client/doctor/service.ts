import type { ServiceStatus } from "#core/schemas/service.ts";
import type { CronStatus } from "#core/schemas/source.ts";
import type { DirectoryStatus } from "#core/schemas/trouble.ts";
import type { StillholdsError } from "../error.ts";
import type { DoctorFinding } from "./finding.ts";
import {
  command,
  type Deployment,
  isOnThisMachine,
  lookAtStorage,
  restart,
  withoutKey,
} from "./fixes.ts";

/** How long Cloudflare may take to start a new Cron trigger. */
const FIRST_CRON_MS = 15 * 60_000;
const CLOCKS_APART_MS = 60_000;

/** For a request that got no answer, or that the service failed. */
export function outageFinding(error: StillholdsError, deployment: Deployment): DoctorFinding {
  const { message, problem } = error;
  const { url, isServe } = deployment;
  if (problem?.quota) return { code: "quota_spent", detail: message, ...lookAtStorage(deployment) };
  if (error.code === "not_configured")
    return {
      code: "not_configured",
      detail: `${message} Mend that first.`,
      ...restart(deployment),
    };
  if (problem) {
    const detail = isServe
      ? `${message} Look at what serve has printed, and at its disk.`
      : message;
    return { code: "unreachable", detail, ...lookAtStorage(deployment) };
  }
  // Serve speaks plain HTTP, so the port of any other URL is a proxy's.
  const isStopped = error.code === "unreachable" && isOnThisMachine(url) && /^http:/i.test(url);
  const fix = isStopped ? restart(deployment) : withoutKey("curl", "-sSi", `${url}/health`);
  return { code: "unreachable", detail: message, ...fix };
}

export function* writeFindings(
  { writeFailure }: DirectoryStatus,
  deployment: Deployment,
): Generator<DoctorFinding> {
  if (!writeFailure) return;
  yield {
    code: writeFailure.quota ? "quota_spent" : "database_read_only",
    detail: `D1 takes no writes, so history waits and the lists are out of date. ${writeFailure.detail}`,
    ...lookAtStorage(deployment, "--search", "d1_failed"),
  };
}

/** The service notices a clock that goes back. One that is ahead, or was always wrong, shows only from outside. */
export function* clockFindings(serviceNow: number, ownNow: number): Generator<DoctorFinding> {
  const aheadMs = serviceNow - ownNow;
  if (Math.abs(aheadMs) <= CLOCKS_APART_MS) return;
  yield {
    code: "clock_wrong",
    detail:
      `The service's clock is ${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? "ahead of" : "behind"} this machine's. ` +
      "Set whichever is wrong. If the service's goes back, open leases end and facts with a validity must be read again.",
    ...withoutKey("date", "-u"),
  };
}

export function* cronFindings(
  { alive, lastRunAt, periodMs, overdue }: CronStatus,
  { database }: ServiceStatus,
  now: number,
  deployment: Deployment,
): Generator<DoctorFinding> {
  const since = lastRunAt ?? database.createdAt;
  const notYetDue =
    !lastRunAt && now - Date.parse(since ?? "") < Math.max(FIRST_CRON_MS, 3 * periodMs);
  if (!alive && !notYetDue) {
    yield {
      code: "cron_dead",
      detail: `Cron has ${lastRunAt ? "stopped" : "never run"}, so polled sources turn suspect.`,
      since,
      ...restart(deployment),
    };
  } else if (alive && overdue > 0) {
    yield {
      code: "cron_behind",
      detail: `Cron runs, but is late for ${overdue} of its sources. Check some of them less often.`,
      ...command("read", "source", "list"),
    };
  }
}
