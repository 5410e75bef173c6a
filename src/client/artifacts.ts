import type {
  Artifact,
  ArtifactInput,
  ArtifactPage,
  ArtifactQuery,
  ArtifactSummary,
  RevisionRef,
} from "#core/schemas/artifact.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, randomId, type Transport } from "./transport.ts";

export interface IdempotentOptions extends CallOptions {
  /** Give your own to make the call safe to repeat after a crash. By default each call has a random one. */
  idempotencyKey?: string | undefined;
}

/** An artifact's id, for its latest revision, or anything with an `id` and a `revision`. */
export type WhichRevision = string | RevisionRef;

export function idempotent(options: IdempotentOptions | undefined) {
  return { signal: options?.signal, idempotencyKey: options?.idempotencyKey ?? randomId() };
}

/** A lineage's artifacts. */
export class Artifacts {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /** With pins that you list. `lineage.track()` collects them for you. */
  publish(input: ArtifactInput, options?: IdempotentOptions): Promise<ArtifactSummary> {
    return this.#post(`${this.base}/artifacts`, input, idempotent(options));
  }

  /** Publishes a stale artifact's payload again, if its inputs have the content that it pinned. */
  carryForward(id: string, options?: IdempotentOptions): Promise<ArtifactSummary> {
    return this.#post(this.base + path`/artifacts/${id}/carry-forward`, {}, idempotent(options));
  }

  retire(
    { id, revision }: RevisionRef,
    reason?: string,
    options?: CallOptions,
  ): Promise<ArtifactSummary> {
    return this.#post(this.base + path`/artifacts/${id}/${revision}/retire`, { reason }, options);
  }

  /** @example (await lineage.artifacts.get("plan")).status */
  async get(which: WhichRevision, options?: CallOptions): Promise<Artifact> {
    const { id, revision } = typeof which === "string" ? { id: which, revision: "latest" } : which;
    const answer = await this.transport.get<{ artifact: Artifact }>(
      this.base + path`/artifacts/${id}/${revision}`,
      {},
      options,
    );
    return answer.artifact;
  }

  /** The latest revision of each artifact, or with `id` every revision of one. */
  list(
    query: Pick<ArtifactQuery, "id" | "kind" | "search"> = {},
    options?: CallOptions,
  ): AsyncGenerator<ArtifactSummary, void> {
    return everyItem(
      this.transport,
      `${this.base}/artifacts`,
      query,
      options,
      (page: ArtifactPage) => page.artifacts,
    );
  }

  async #post(
    path: string,
    body: unknown,
    options: IdempotentOptions | undefined,
  ): Promise<ArtifactSummary> {
    return (await this.transport.post<{ artifact: ArtifactSummary }>(path, body, options)).artifact;
  }
}
