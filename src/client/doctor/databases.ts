import type { DatabaseStatus, ServiceStatus } from "#core/schemas/service.ts";
import type { DoctorFinding } from "./finding.ts";
import { type Deployment, restart } from "./fixes.ts";

const NEARLY_FULL = 0.8;
/** One database among several is named only when what it holds has little left to grow into. */
const ALL_BUT_FULL = 0.95;

const megabytes = (bytes: number) => `${(bytes / 1_000_000).toFixed(1)} MB`;
const fill = ({ sizeBytes, limitBytes }: DatabaseStatus) =>
  `holds ${megabytes(sizeBytes)} of ${megabytes(limitBytes)}`;

const KEEP_LESS =
  "keep less history with STILLHOLDS_HISTORY_DAYS, or raise STILLHOLDS_D1_LIMIT_MB if your plan gives more.";

export function* databaseFindings(
  status: ServiceStatus,
  deployment: Deployment,
): Generator<DoctorFinding> {
  const { database: first, unaskedDatabases: unasked = [] } = status;
  // A service of the first release describes its one database only.
  const hasRoom = first.sizeBytes < first.limitBytes * NEARLY_FULL;
  const databases = status.databases ?? [{ ...first, number: 1, hasRoom }];
  const count = Math.max(...[...databases, ...unasked].map(({ number }) => number));
  const nameOf = ({ number }: DatabaseStatus) => (count === 1 ? "D1" : `D1 database ${number}`);

  for (const { detail } of unasked) {
    yield {
      code: "database_unreachable",
      detail: `${detail} Meanwhile its history cannot be read, and its lineages' events wait.`,
      ...restart(deployment, "--history-databases", String(count)),
    };
  }
  for (const database of databases.filter((one) => one.pendingMigrations.length > 0)) {
    yield {
      code: "migrations_pending",
      detail: `${nameOf(database)} lacks the migrations ${database.pendingMigrations.join(", ")}.`,
      ...restart(deployment),
    };
  }
  const needsAnother = unasked.length === 0 && !databases.some((one) => one.hasRoom);
  if (needsAnother) {
    const emptiest = databases.reduce((a, b) => (b.sizeBytes < a.sizeBytes ? b : a));
    const state =
      count === 1
        ? `D1 ${fill(emptiest)}.`
        : `None of the ${count} databases has room for new lineages. The emptiest ${fill(emptiest)}.`;
    yield {
      code: "database_nearly_full",
      detail: `${state} Add a database: deploy or serve with --history-databases ${count + 1}. Or ${KEEP_LESS}`,
      ...restart(deployment, "--history-databases", String(count + 1)),
    };
  }
  for (const database of count === 1 ? [] : databases) {
    if (database.sizeBytes < database.limitBytes * ALL_BUT_FULL) continue;
    yield {
      code: "database_nearly_full",
      detail: `${nameOf(database)} ${fill(database)}, and its lineages cannot move to another. In ${deployment.isServe ? "serve's environment" : "wrangler.toml"}, ${KEEP_LESS}`,
      ...restart(deployment),
    };
  }
}
