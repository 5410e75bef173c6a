import { CLAIM_LIMITS } from "#core/limits.ts";
import { limiter } from "#shared/pool.ts";
import { ClaimError } from "./errors.ts";
import { Files } from "./files.ts";
import { Git } from "./git/git.ts";
import { History } from "./git/history.ts";
import { listWork } from "./git/listing.ts";
import { findRoot } from "./git/locate.ts";
import { Tree } from "./git/tree.ts";
import { once } from "./memo.ts";

/** How evidence is looked at. */
export interface LookOptions {
  /** Any folder in the repository. Default: the current one. */
  cwd?: string;
  /** Look at the index and the work tree instead of HEAD. */
  includeUncommitted?: boolean;
  /** Never touch the network. What needs it is UNKNOWN. */
  offline?: boolean;
  /** Run `command_exit_code` predicates. Default: whether STILLHOLDS_ALLOW_COMMANDS is 1. */
  allowCommands?: boolean;
  /** Run `sql_result` predicates. Default: whether STILLHOLDS_ALLOW_SQL is 1. */
  allowSql?: boolean;
  /** URLs, commands and queries in progress at once. Default: 8. */
  workers?: number;
  /** Replaces the global `fetch` for URL predicates. */
  fetch?: typeof fetch;
  /** Hears what is worth knowing but is no reason to refuse. */
  onNote?: (note: string) => void;
  onProgress?: (done: number, total: number) => void;
}

/** What one run shares among its predicates. Each part is made when it is first asked for. */
export interface Context {
  root: string;
  git: Git;
  history: History;
  options: LookOptions;
  /** The view that is pinned and checked. */
  files(): Promise<Files>;
  /** The work tree, and the index where that holds something else. */
  uncommitted(): Promise<{ work: Files; staged?: Files }>;
  /** Runs a slow job when one of the workers is free. */
  throttle<T>(job: () => Promise<T>): Promise<T>;
}

/** Runs `work` with a fresh view of the repository, and ends its git processes afterwards. */
export async function withContext<T>(
  given: LookOptions,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { workers = CLAIM_LIMITS.defaultWorkers } = given;
  if (!Number.isInteger(workers) || workers < 1 || workers > CLAIM_LIMITS.workers) {
    const range = `1 to ${CLAIM_LIMITS.workers}`;
    throw new ClaimError("invalid_claim", `workers must be a whole number from ${range}.`);
  }
  const options = {
    ...given,
    allowCommands: given.allowCommands ?? process.env.STILLHOLDS_ALLOW_COMMANDS === "1",
    allowSql: given.allowSql ?? process.env.STILLHOLDS_ALLOW_SQL === "1",
  };
  const root = findRoot(options.cwd ?? process.cwd());
  const git = new Git(root, options.offline ?? false);
  const uncommitted = once(async () => {
    if (!git.isRepository) return { work: new Files(await Tree.at(git, undefined)) };
    const [{ work, staged }, head] = await Promise.all([listWork(git), git.head()]);
    return {
      work: new Files(new Tree(git, work, head, true)),
      staged: staged && new Files(new Tree(git, staged, head, true)),
    };
  });
  const files = once(async () =>
    options.includeUncommitted
      ? (await uncommitted()).work
      : new Files(await Tree.at(git, await git.head())),
  );
  const history = new History(git);
  try {
    return await work({
      root,
      git,
      history,
      options,
      files,
      uncommitted,
      throttle: limiter(workers),
    });
  } finally {
    git.close();
  }
}
