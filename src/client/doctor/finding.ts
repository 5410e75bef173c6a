import type { Trouble } from "#core/schemas/trouble.ts";
import type { Fix } from "./fixes.ts";

/** One thing that is wrong with a service. */
export interface DoctorFinding extends Fix {
  code:
    | Trouble
    | "unreachable"
    | "not_configured"
    | "quota_spent"
    | "database_unreachable"
    | "database_read_only"
    | "migrations_pending"
    | "database_nearly_full"
    | "clock_wrong"
    | "cron_dead"
    | "cron_behind";
  /** Neither, if it concerns the whole service. */
  lineage?: string | undefined;
  source?: string | undefined;
  detail: string;
  /** Left out where the service cannot know. */
  since?: string | undefined;
}
