import { factName } from "#core/describe.ts";
import { narrowingDigest } from "#core/narrowing/identity.ts";
import type {
  Artifact,
  ArtifactInput,
  ArtifactSummary,
  Dependency,
  RevisionRef,
} from "#core/schemas/artifact.ts";
import type { Narrowing } from "#core/schemas/narrowing.ts";
import type { Observation } from "#core/schemas/observation.ts";
import type { Artifacts, IdempotentOptions, WhichRevision } from "./artifacts.ts";
import { StillholdsError } from "./error.ts";
import type { Facts } from "./facts.ts";
import { type NarrowingOptions, narrowingIn, onlyFields, type Projected } from "./narrowing.ts";
import type { Reader } from "./reading.ts";
import { Source } from "./source.ts";
import type { CallOptions, Transport } from "./transport.ts";

export interface TrackOptions extends CallOptions {
  /** False records the dependency without letting it make anything stale. */
  required?: boolean | undefined;
}

export interface FactOptions extends TrackOptions, NarrowingOptions {}

export type Draft = Omit<ArtifactInput, "dependencies"> &
  Partial<Pick<ArtifactInput, "dependencies">>;

/**
 * Notes what is read through it, and pins exactly that when it publishes. Use one for each piece of
 * work.
 *
 * @example
 * const reads = lineage.track();
 * const policy = await reads.fact("policy");
 * const plan = await reads.publish({ id: "plan", kind: "plan", payload: planFor(policy.value) });
 */
export class Tracker {
  readonly #pins = new Map<string, Dependency>();
  #pending = 0;

  constructor(
    private readonly transport: Transport,
    private readonly facts: Facts,
    private readonly artifacts: Artifacts,
  ) {}

  /** Reads a fact that the lineage holds. */
  fact(key: string, options?: FactOptions): Promise<Observation> {
    return this.#track(async () => {
      const narrowing = narrowingIn(key, options);
      return this.#pinFact(await this.facts.get(key, options), narrowing, options);
    });
  }

  /**
   * Reads a fact from where it lives, records it, and resolves to its value. With `fields`, the
   * value has only those parts.
   *
   * @example const order = await reads.observe("order", readOrder, { except: ["/note"] });
   */
  observe<Value, const Pointer extends string>(
    key: string,
    read: Reader<Value>,
    options: FactOptions & { fields: readonly Pointer[] },
  ): Promise<Projected<Value, Pointer>>;
  observe<Value>(key: string, read: Reader<Value>, options?: FactOptions): Promise<Value>;
  observe(key: string, read: Reader, options?: FactOptions): Promise<unknown> {
    return this.#track(async () => {
      const narrowing = narrowingIn(key, options);
      const { observation, value } = await this.facts.refresh(key, read, {
        signal: options?.signal,
      });
      return this.#pinFact({ ...observation, value }, narrowing, options).value;
    });
  }

  /** Reads a fact of a source. For a GitHub source, `at` is the commit that you have checked out. */
  source(
    source: string,
    key: string,
    options?: FactOptions & { at?: string | undefined },
  ): Promise<Observation> {
    return this.#track(async () => {
      const narrowing = narrowingIn(key, options);
      const [observation] = await new Source(this.transport, source).read([key], options);
      if (!observation)
        throw new StillholdsError(
          "fact_not_found",
          `There is no fact ${factName({ source, key })}.`,
        );
      return this.#pinFact({ ...observation, source }, narrowing, options);
    });
  }

  /** Reads an artifact with its payload. */
  artifact(which: WhichRevision, options?: TrackOptions): Promise<Artifact> {
    return this.#track(async () => this.use(await this.artifacts.get(which, options), options));
  }

  /** Pins a revision that you already have in hand. */
  use<Ref extends RevisionRef>(artifact: Ref, options?: Pick<TrackOptions, "required">): Ref {
    const { id, revision } = artifact;
    this.#pin(`artifact/${revision}/${id}`, { artifact: id, revision }, options);
    return artifact;
  }

  /** What has been read so far. */
  get dependencies(): Dependency[] {
    return [...this.#pins.values()];
  }

  /** The completeness is `observed`, or `declared` if you add dependencies that were not read here. */
  async publish(draft: Draft, options?: IdempotentOptions): Promise<ArtifactSummary> {
    if (this.#pending > 0) {
      throw new StillholdsError(
        "invalid_request",
        "A tracked read is still under way. Await it before publishing.",
      );
    }
    const { dependencies = [], completeness = dependencies.length > 0 ? "declared" : "observed" } =
      draft;
    return this.artifacts.publish(
      { ...draft, completeness, dependencies: [...this.dependencies, ...dependencies] },
      options,
    );
  }

  async #track<T>(read: () => Promise<T>): Promise<T> {
    this.#pending++;
    try {
      return await read();
    } finally {
      this.#pending--;
    }
  }

  /** Pins a fact, and gives as much of it as the caller may use. */
  #pinFact(
    observation: Observation,
    narrowing: Narrowing | undefined,
    options: TrackOptions | undefined,
  ): Observation {
    const { source, incarnation, key, generation, value } = observation;
    const usable =
      narrowing?.fields && value !== undefined
        ? { ...observation, value: onlyFields(key, value, narrowing.fields) }
        : observation;
    // A narrow pin can outlive its generation, so each read keeps its own, and all must hold.
    const which = narrowing ? `${narrowingDigest(narrowing)} ${incarnation} ${generation}` : "";
    const pin = { source, incarnation, key, generation, ...narrowing };
    this.#pin(`fact/${which}/${source ?? ""}/${key}`, pin, options);
    return usable;
  }

  /** A fact that changed between two reads keeps its older whole pin, since the work may have used it. */
  #pin(name: string, pin: Dependency, options: Pick<TrackOptions, "required"> | undefined): void {
    const earlier = this.#pins.get(name);
    const older =
      earlier && "key" in earlier && "key" in pin && pin.generation < earlier.generation
        ? pin
        : (earlier ?? pin);
    this.#pins.set(name, {
      ...older,
      required: (options?.required ?? true) || earlier?.required === true,
    });
  }
}
