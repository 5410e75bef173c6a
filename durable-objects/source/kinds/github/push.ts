import * as z from "zod";
import { commitSchema } from "#core/schemas/source.ts";

/** What GitHub writes for the side of a push where the ref does not exist. */
export const isAbsent = (commit: string) => /^0+$/.test(commit);

/** GitHub cuts its lists at these lengths, and does not say when it has. */
const LISTED_COMMITS = 2048;
const LISTED_FILES = 3000;

/** What is known of the difference between two commits. */
export interface Diff {
  before: string;
  after: string;
  paths: string[];
  /** Whether no other path can differ. */
  complete: boolean;
}

export interface Push extends Diff {
  ref: string;
  repository?: { id?: number | undefined; name?: string | undefined };
  forced: boolean;
  /** By GitHub's clock, in whole seconds, so only a hint at the order. */
  pushedAt: number | null;
}

const files = z.array(z.string()).optional().catch(undefined);
const payloadSchema = z.object({
  ref: z.string(),
  before: commitSchema,
  after: commitSchema,
  forced: z.boolean().default(false),
  commits: z
    .array(z.object({ added: files, removed: files, modified: files }))
    .optional()
    .catch(undefined),
  repository: z
    .object({
      id: z.number().optional(),
      full_name: z.string().optional(),
      pushed_at: z.union([z.number(), z.string()]).nullish(),
    })
    .catch({}),
});

/** Reads the payload of a `push` event. Nothing if it is not one. */
export function parsePush(payload: unknown): Push | undefined {
  const parsed = payloadSchema.safeParse(payload);
  if (!parsed.success) return undefined;
  const { ref, before, after, forced, commits, repository } = parsed.data;
  const lists = (commits ?? []).map(({ added, removed, modified }) => [added, removed, modified]);
  const listed =
    commits !== undefined &&
    (lists.length > 0 || isAbsent(before)) &&
    lists.length < LISTED_COMMITS &&
    lists.every((kinds) => kinds.every(Boolean) && kinds.flat().length < LISTED_FILES);
  const time = repository.pushed_at;
  return {
    ref,
    before,
    after,
    forced,
    paths: [...new Set(lists.flat(2))].filter((path) => path !== undefined),
    // A forced push lists the commits that it adds, but not those that it drops.
    complete: before === after || (listed && !forced),
    pushedAt: new Date(typeof time === "number" ? time * 1000 : (time ?? "")).getTime() || null,
    repository: { id: repository.id, name: repository.full_name },
  };
}

const OPENING =
  /^\s*\{\s*("ref"\s*:\s*"[^"]*"\s*,\s*"before"\s*:\s*"\w+"\s*,\s*"after"\s*:\s*"\w+")/;

/** Reads the fields that GitHub puts first, from the start of a push too large to parse. */
export function parseOpening(start: string): Push | undefined {
  const fields = OPENING.exec(start)?.[1];
  try {
    return fields ? parsePush(JSON.parse(`{${fields}}`)) : undefined;
  } catch {
    return undefined;
  }
}
