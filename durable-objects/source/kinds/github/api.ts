import * as z from "zod";
import { SOURCE_LIMITS, URL_LIMITS } from "#core/limits.ts";
import { commitSchema } from "#core/schemas/source.ts";
import type { UrlPorts } from "#core/schemas/url-pin.ts";
import { Unreadable } from "#core/unreadable.ts";
import { discard, readBody } from "#shared/body.ts";
import { follow } from "#shared/url-check/follow.ts";
import { retryAt } from "#shared/url-check/retry-after.ts";
import type { Diff } from "./push.ts";

/** A comparison lists files on its first page only, and no more than these. */
const COMPARED_FILES = 300;
/** What GitHub asks for after a secondary rate limit that names no time. */
const SECONDARY_WAIT_MS = 60_000;

const refSchema = z.object({ object: z.object({ sha: commitSchema }) });
const comparisonSchema = z.object({
  status: z.string(),
  files: z.array(z.object({ filename: z.string(), previous_filename: z.string().optional() })),
});
const treeSchema = z.object({
  truncated: z.boolean(),
  tree: z.array(
    z.object({ path: z.string(), mode: z.string(), type: z.string(), sha: z.string() }),
  ),
});
type TreeEntry = z.infer<typeof treeSchema>["tree"][number];

export interface Repository {
  apiUrl: string;
  /** `owner/name`. */
  repository: string;
  token: string;
}

/** A commit that GitHub no longer has, as after a forced push. Asking again will not bring it back. */
export class LostCommit extends Unreadable {}

/**
 * The calls of one check of one repository, made one at a time as GitHub asks. Each method throws
 * `Unreadable` when it cannot tell.
 */
export class GitHubApi {
  /** Set once GitHub has asked not to be called before some time. */
  pausedUntil: number | undefined;
  #calls = 0;

  constructor(
    private readonly repository: Repository,
    private readonly ports: UrlPorts,
  ) {}

  /** Asks with the last ETag, since a 304 does not count against the rate limit. */
  async head(ref: string, last?: { commit: string; etag: string }) {
    const path = ref.split("/").slice(1).map(encodeURIComponent).join("/");
    const response = await this.#get(`git/ref/${path}`, last?.etag);
    if (response.status === 304 && last) return last;
    const { object } = await parse(response, refSchema);
    return { commit: object.sha, etag: response.headers.get("etag") ?? "" };
  }

  /** Every path that differs between two commits, whether or not one descends from the other. */
  async diff(before: string, after: string): Promise<Diff> {
    const response = await this.#get(`compare/${before}...${after}?per_page=1&page=1`);
    // Unrelated histories and very large diffs have no comparison, but they do have trees.
    const compared = response.ok
      ? await parse(response, comparisonSchema).catch(() => undefined)
      : await discard(response);
    const whole = compared?.status === "ahead" && compared.files.length < COMPARED_FILES;
    const paths = whole
      ? compared.files.flatMap((file) => [file.filename, file.previous_filename ?? file.filename])
      : await this.#treeDiff("", before, after);
    return { before, after, paths: [...new Set(paths)], complete: true };
  }

  /** A tree too large for one answer is taken a folder at a time, skipping those that are alike. */
  async #treeDiff(folder: string, before?: string, after?: string): Promise<string[]> {
    const list = async (recursive: boolean) => {
      const sides: Map<string, TreeEntry>[] = [];
      // The newer comes first: a 404 for both says something about the token, and not the commit.
      for (const id of [after, before]) {
        const path = `git/trees/${id}${recursive ? "?recursive=1" : ""}`;
        const response = id ? await this.#get(path) : undefined;
        if (response?.status === 404 && folder === "" && id === before) {
          await discard(response);
          throw new LostCommit("GitHub no longer has that commit");
        }
        const listing = response && (await parse(response, treeSchema));
        if (listing?.truncated) return undefined;
        sides.unshift(new Map(listing?.tree.map((entry) => [entry.path, entry])));
      }
      return sides;
    };
    const deep = await list(true);
    const [old, current] = deep ?? (await list(false)) ?? [];
    if (!old || !current) throw new Unreadable("a folder has more entries than GitHub lists");
    let paths: string[] = [];
    for (const name of new Set([...old.keys(), ...current.keys()])) {
      const sides = [old.get(name), current.get(name)];
      if (sides[0]?.sha === sides[1]?.sha && sides[0]?.mode === sides[1]?.mode) continue;
      if (sides.some((side) => side && side.type !== "tree")) paths.push(folder + name);
      const [from, to] = sides.map((side) => (side?.type === "tree" ? side.sha : undefined));
      if (!deep && (from || to))
        paths = paths.concat(await this.#treeDiff(`${folder}${name}/`, from, to));
    }
    return paths;
  }

  async #get(path: string, etag?: string): Promise<Response> {
    if (this.pausedUntil) throw new Unreadable("GitHub's rate limit is used up", this.pausedUntil);
    const { apiUrl, repository, token } = this.repository;
    const { response } = await follow(
      {
        url: `${apiUrl.replace(/\/+$/, "")}/repos/${repository}/${path}`,
        trusted: new URL(apiUrl).origin,
        headersFor: () => ({
          accept: "application/vnd.github+json",
          "x-github-api-version": "2022-11-28",
          ...(etag ? { "if-none-match": etag } : {}),
        }),
      },
      {
        signal: this.ports.signal,
        headers: { authorization: `Bearer ${token}` },
        fetch: (url, init) => {
          if (++this.#calls <= SOURCE_LIMITS.githubCalls) return this.ports.fetch(url, init);
          throw new Unreadable(`it takes more than ${SOURCE_LIMITS.githubCalls} calls to GitHub`);
        },
      },
    );
    this.pausedUntil = pauseAskedBy(response, this.ports.now());
    return response;
  }
}

const isQuotaSpent = (headers: Headers): boolean => headers.get("x-ratelimit-remaining") === "0";

function pauseAskedBy({ status, headers }: Response, now: number): number | undefined {
  const asked = retryAt(headers, now);
  if (asked) return asked;
  if (isQuotaSpent(headers)) {
    const reset = Number(headers.get("x-ratelimit-reset")) * 1000;
    return reset > now ? Math.min(reset, now + URL_LIMITS.retryAfterMs) : now + SECONDARY_WAIT_MS;
  }
  return status === 403 || status === 429 ? now + SECONDARY_WAIT_MS : undefined;
}

function hintFor({ status, headers }: Response): string {
  const isLimit = headers.has("retry-after") || isQuotaSpent(headers);
  if (status === 429 || (status === 403 && isLimit)) return ": its rate limit is reached";
  if (status === 403) return ": the token may lack read access to the contents";
  if (status === 401) return ": the token is wrong or has expired";
  return status === 404 ? ": check the token, repository and ref" : "";
}

async function parse<T>(response: Response, schema: z.ZodType<T>): Promise<T> {
  if (response.status !== 200) {
    await discard(response);
    throw new Unreadable(`GitHub answered ${response.status}${hintFor(response)}`);
  }
  const text = new TextDecoder().decode(await readBody(response, URL_LIMITS.bodyBytes));
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Unreadable("the answer is not one of GitHub's API: check the base URL");
  }
}
