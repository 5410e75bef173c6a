import type {
  Decision,
  Denial,
  Evidence,
  GateInput,
  Lease,
  LeaseInput,
  LeasePage,
  LeaseQuery,
  OnceKeyAnswer,
  Outcome,
  RevokedLeases,
  ValidateInput,
} from "#core/schemas/lease.ts";
import { type IdempotentOptions, idempotent } from "./artifacts.ts";
import { StillholdsError } from "./error.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, randomId, type Transport } from "./transport.ts";

/** A lease, or its id. */
export type WhichLease = string | Pick<Lease, "id">;

export type Acquired = { allowed: true; lease: Lease } | Denial;

/** Asks for a decision. Anything that is neither an allow nor a denial is an error, whatever its status. */
export async function decide(
  transport: Transport,
  path: string,
  body: object,
  options: IdempotentOptions | undefined,
): Promise<Decision> {
  const decision = await transport.post<Decision>(path, body, { ...options, denies: true });
  if (typeof decision.allowed === "boolean" && typeof decision.decisionId === "string")
    return decision;
  throw new StillholdsError(
    "bad_answer",
    `${transport.url} answered with no decision. Check the URL.`,
  );
}

/** Lets a whole artifact stand where only its id and revision may be sent. */
export function withPlainRef<Input extends Pick<LeaseInput, "artifact">>(input: Input): Input {
  return { ...input, artifact: { id: input.artifact.id, revision: input.artifact.revision } };
}

/** A lineage's leases, for when time passes between deciding on an effect and running it. */
export class Leases {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /** `allowed` says that a lease was issued. Only the gate allows the effect. */
  async acquire(input: LeaseInput, options?: IdempotentOptions): Promise<Acquired> {
    const request = { ...idempotent(options), denies: true };
    const answer = await this.transport.post<{ lease: Lease } | Denial>(
      `${this.base}/leases`,
      withPlainRef(input),
      request,
    );
    return "lease" in answer ? { allowed: true, lease: answer.lease } : answer;
  }

  /** Consumes the lease if it still holds. A retry after a lost answer gets the same allow. */
  gate(
    lease: WhichLease,
    input: Omit<GateInput, "callId">,
    options?: CallOptions,
  ): Promise<Decision> {
    return decide(
      this.transport,
      `${this.#path(lease)}/gate`,
      { ...input, callId: randomId() },
      options,
    );
  }

  /** Says what the gate would say, and consumes nothing. */
  validate(lease: WhichLease, input: ValidateInput = {}, options?: CallOptions): Promise<Decision> {
    return decide(this.transport, `${this.#path(lease)}/validate`, input, options);
  }

  /**
   * Evidence for a `revalidated` lease, dated now. Make it just before you read the facts again.
   *
   * @example const evidence = lineage.leases.evidence(lease, "billing");
   */
  evidence(
    lease: Pick<Lease, "id" | "closureDigest" | "effectDigest" | "target" | "operation">,
    authority: string,
  ): Evidence {
    const { id: leaseId, closureDigest, effectDigest, target, operation } = lease;
    return {
      authority,
      observedAt: this.transport.now(),
      leaseId,
      closureDigest,
      effectDigest,
      target,
      operation,
    };
  }

  /**
   * Your word on what became of an allowed effect. `failed_no_effect` frees its `onceKey`. If the
   * lease comes back `kept`, an approver or an admin must say so too.
   */
  report(
    lease: WhichLease,
    outcome: Outcome,
    note?: string,
    options?: CallOptions,
  ): Promise<Lease> {
    return this.#lease(
      this.transport.post(`${this.#path(lease)}/outcome`, { outcome, note }, options),
    );
  }

  revoke(lease: WhichLease, reason?: string, options?: CallOptions): Promise<Lease> {
    return this.#lease(this.transport.post(`${this.#path(lease)}/revoke`, { reason }, options));
  }

  /** Ends every unused lease of the lineage in one step. It stops nobody from taking a new one. */
  revokeAll(reason?: string, options?: CallOptions): Promise<RevokedLeases> {
    return this.transport.post(`${this.base}/leases/revoke`, { reason }, options);
  }

  get(lease: WhichLease, options?: CallOptions): Promise<Lease> {
    return this.#lease(this.transport.get(this.#path(lease), {}, options));
  }

  /**
   * The id of the decision that has used a onceKey, or null if it is free. Only the gate can take it.
   *
   * @example const { attempt, receipt } = await stillholds.operations.explain(await leases.usedBy("refund"));
   */
  async usedBy(onceKey: string, options?: CallOptions): Promise<string | null> {
    const to = `${this.base}/once-keys`;
    return (await this.transport.get<OnceKeyAnswer>(to, { onceKey }, options)).usedBy;
  }

  /** Oldest first. */
  list(options?: CallOptions): AsyncGenerator<Lease, void> {
    return this.#list({}, options);
  }

  /** The leases of effects of which nobody knows whether they happened. {@link report} settles one. */
  unknownOutcomes(options?: CallOptions): AsyncGenerator<Lease, void> {
    return this.#list({ outcome: "unknown" }, options);
  }

  #list(query: LeaseQuery, options: CallOptions | undefined): AsyncGenerator<Lease, void> {
    return everyItem(
      this.transport,
      `${this.base}/leases`,
      query,
      options,
      (page: LeasePage) => page.leases,
    );
  }

  #path(lease: WhichLease): string {
    return this.base + path`/leases/${typeof lease === "string" ? lease : lease.id}`;
  }

  async #lease(answer: Promise<{ lease: Lease }>): Promise<Lease> {
    return (await answer).lease;
  }
}
