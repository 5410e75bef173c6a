import type { Attempt, AttemptState } from "#core/fencing/attempt.ts";
import { attemptIdOf } from "#core/fencing/attempt-id.ts";
import type { Attestation } from "#core/fencing/attestation.ts";
import type * as F from "#core/fencing/calls.ts";
import type { AttemptAnswer } from "#core/fencing/calls.ts";
import type { Receipt } from "#core/fencing/receipt.ts";
import type { Report } from "#core/fencing/report.ts";
import type { Payload } from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import type { Denial, Lease } from "#core/schemas/lease.ts";
import type { Adapter } from "#shared/fence-client/http-adapter.ts";
import { StillholdsError } from "./error.ts";
import type { WhichLease } from "./leases.ts";
import type { Via } from "./local-adapter.ts";
import { everyItem } from "./pages.ts";
import { type CallOptions, path, randomId, sleep, type Transport } from "./transport.ts";

/** `indeterminate` also stands for an attempt that is still `prepared`: either may have run. */
export type AttemptResult = AttemptAnswer & { state: Exclude<AttemptState, "prepared"> };

/** `denied` means that this call consumed no lease and sent nothing. */
export type FencedResult = AttemptResult | (Denial & { state: "denied" });

export function resultOf(answer: AttemptAnswer): AttemptResult {
  const { attempt, receipt, noReceipt, attestation, result, wouldDeny } = answer;
  const state = attempt.state === "prepared" ? "indeterminate" : attempt.state;
  return {
    state,
    attempt,
    receipt,
    noReceipt,
    result,
    ...(attestation && { attestation }),
    ...(wouldDeny && { wouldDeny }),
  };
}

export const denied = (denial: Denial): FencedResult => ({ ...denial, state: "denied" });

/** The service waits for the target before it answers. */
const TARGET_CALL_MS = 2 * FENCING_LIMITS.timeoutMs;

type WhichAttempt = string | Pick<Attempt, "id">;

export interface ViaOptions extends CallOptions {
  /** For an adapter that runs in the client. Leave it out for one that runs in the service. */
  via?: Via | undefined;
}

export type Prepared = F.Order & { allowed: true };

/** Permission to send is kept in memory only, so a checkpoint cannot carry it into a second run. */
const unsent = new WeakMap<Prepared, Payload>();

const idOf = (which: string | { id: string }) => (typeof which === "string" ? which : which.id);

/** A lineage's fenced attempts, step by step. `executeFenced` does the steps in one call. */
export class Attempts {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /** The id that a lease's attempt has or will have. It asks nothing of the service. */
  idOf(lease: WhichLease): string {
    const lineage = decodeURIComponent(this.base.slice(this.base.lastIndexOf("/") + 1));
    return attemptIdOf(lineage, idOf(lease));
  }

  /** Prepares, sends once and records. Called again, it gives the same attempt and sends nothing. */
  async execute(
    lease: Pick<Lease, "id" | "target">,
    input: F.ExecuteInput,
    { via, signal }: ViaOptions = {},
  ): Promise<FencedResult> {
    if (!via) return this.#executeInService(lease, input, signal);
    const local = await import("./local-adapter.ts");
    const adapter = usable(local.adapterOf(via), lease.target, input.token);
    const prepared = await this.prepare(lease, input, { signal }).catch(this.#inDoubt(lease));
    if (!prepared.allowed) return denied(prepared);
    if (prepared.next === "send") {
      const record = (report: Report) => this.record(prepared.attempt, report);
      const sending = local.carryOut(prepared, adapter, input, record);
      return resultOf(await sending.catch(this.#inDoubt(lease, { sent: true })));
    }
    const read = async () => {
      const again = await this.prepare(lease, input, { signal });
      return again.allowed ? again : prepared;
    };
    const timeoutMs = ("urls" in via && via.timeoutMs) || FENCING_LIMITS.defaultTimeoutMs;
    const now = () => Date.parse(this.transport.now());
    const ports = { read, now, sleep: (ms: number) => sleep(ms, signal) };
    return resultOf(await local.awaitSender(prepared, timeoutMs, ports));
  }

  /** Consumes the lease. Only the call that consumed it gets `next: "send"`. */
  async prepare(
    lease: WhichLease,
    input: F.ExecuteInput,
    options?: CallOptions,
  ): Promise<Prepared | Denial> {
    const answer = await this.transport.post<F.Order | Denial>(
      this.base + path`/leases/${idOf(lease)}/prepare`,
      { ...input, callId: randomId() },
      { ...options, denies: true },
    );
    if (!("attempt" in answer)) return this.#denial(answer);
    const prepared = { ...answer, allowed: true as const };
    if (answer.next === "send") unsent.set(prepared, { effect: input.effect, token: input.token });
    return prepared;
  }

  /** Uses the very object that `prepare` returned, once. After a crash, use `recover`. */
  async send(prepared: Prepared, via: Via): Promise<{ report: Report; result?: unknown }> {
    const local = await import("./local-adapter.ts");
    const adapter = local.adapterOf(via);
    const payload = unsent.get(prepared);
    if (unsent.delete(prepared)) return local.contact(prepared, adapter, payload);
    throw new StillholdsError(
      "invalid_request",
      `This answer gives no leave to send ${prepared.attempt.id}, or it was used. Recover the attempt.`,
    );
  }

  /** Records what the target answered. Safe to repeat. Needs the scope `adapter:NAME`. */
  async record(
    attempt: WhichAttempt,
    report: Report,
    options?: CallOptions,
  ): Promise<AttemptResult> {
    return resultOf(await this.transport.post(`${this.#path(attempt)}/result`, report, options));
  }

  /**
   * Finds out what became of an attempt. With `resend`, the effect goes out again if that is still
   * safe. Otherwise the target gives its stored outcome, or promises never to run the attempt.
   *
   * @example await lineage.attempts.recover(attempt, { resend: { effect, token } });
   */
  async recover(
    attempt: WhichAttempt,
    { resend, via, signal }: ViaOptions & { resend?: Payload | undefined } = {},
  ): Promise<AttemptResult> {
    const local = await import("./local-adapter.ts");
    const adapter = via && local.adapterOf(via);
    const payload = resend && { effect: resend.effect, token: resend.token };
    const options = { signal, timeoutMs: TARGET_CALL_MS };
    const order = await this.transport.post<F.Order>(
      `${this.#path(attempt)}/recover`,
      payload ?? {},
      options,
    );
    if (order.next === "none") return resultOf(order);
    if (!adapter) {
      const name = order.attempt.precondition.adapter;
      throw new StillholdsError(
        "wrong_executor",
        `The adapter ${name} runs in the client. Pass via.`,
      );
    }
    usable(adapter, order.attempt.target);
    return resultOf(
      await local.carryOut(order, adapter, payload, (report) => this.record(attempt, report)),
    );
  }

  /** Also finds, in history, an attempt that the lineage has dropped. */
  async get(attempt: WhichAttempt, options?: CallOptions): Promise<AttemptResult> {
    return resultOf(await this.transport.get(this.#path(attempt), {}, options));
  }

  /** A lease's attempt, or nothing if the lease has not been prepared. */
  find(lease: WhichLease, options?: CallOptions): Promise<AttemptResult | undefined> {
    return this.get(this.idOf(lease), options).catch((error) => {
      if (error instanceof StillholdsError && error.code === "attempt_not_found") return undefined;
      throw error;
    });
  }

  list(
    query: Pick<F.AttemptQuery, "state"> = {},
    options?: CallOptions,
  ): AsyncGenerator<Attempt, void> {
    return everyItem(
      this.transport,
      `${this.base}/attempts`,
      query,
      options,
      (page: F.AttemptPage) => page.attempts,
    );
  }

  /** Throws `no_receipt`, with the reason, if the attempt has earned none. */
  async receipt(attempt: WhichAttempt, options?: CallOptions): Promise<Receipt> {
    const to = `${this.#path(attempt)}/receipt`;
    return (await this.transport.get<{ receipt: Receipt }>(to, {}, options)).receipt;
  }

  /** Throws `no_attestation`, with the reason, unless the attempt committed without a receipt. */
  async attestation(attempt: WhichAttempt, options?: CallOptions): Promise<Attestation> {
    const to = `${this.#path(attempt)}/attestation`;
    return (await this.transport.get<{ attestation: Attestation }>(to, {}, options)).attestation;
  }

  /** For an admin who has dealt with an indeterminate or disputed attempt by other means. */
  async dismiss(attempt: WhichAttempt, reason: string, options?: CallOptions): Promise<Attempt> {
    const to = `${this.#path(attempt)}/dismiss`;
    return (await this.transport.post<F.AttemptAnswer>(to, { reason }, options)).attempt;
  }

  async #executeInService(
    lease: WhichLease,
    input: F.ExecuteInput,
    signal?: AbortSignal,
  ): Promise<FencedResult> {
    try {
      const answer = await this.transport.post<F.AttemptAnswer | Denial>(
        this.base + path`/leases/${idOf(lease)}/execute`,
        input,
        { signal, denies: true, timeoutMs: TARGET_CALL_MS },
      );
      return "attempt" in answer ? resultOf(answer) : denied(this.#denial(answer));
    } catch (error) {
      const problem = error instanceof StillholdsError ? error.problem : undefined;
      return hasAttempt(problem) ? resultOf(problem) : this.#inDoubt(lease)(error);
    }
  }

  #denial(answer: Denial): Denial {
    if (answer.allowed === false) return answer;
    throw new StillholdsError(
      "bad_answer",
      `${this.transport.url} answered with no attempt. Check the URL.`,
    );
  }

  /** An error that leaves the effect's fate open names the attempt to recover. */
  #inDoubt(lease: WhichLease, { sent = false } = {}) {
    return (error: unknown): never => {
      if (!(error instanceof StillholdsError)) throw error;
      const refused =
        (error.status ?? 500) < 500 || ["invalid_request", "not_configured"].includes(error.code);
      if (refused && !sent) throw error;
      const attemptId = this.idOf(lease);
      const detail = `The effect may have run: recover the attempt ${attemptId}. ${error.message}`;
      const problem = { code: "attempt_indeterminate", detail, attemptId } as const;
      throw new StillholdsError(problem.code, detail, { problem, cause: error });
    };
  }

  #path(attempt: WhichAttempt): string {
    return this.base + path`/attempts/${idOf(attempt)}`;
  }
}

function hasAttempt(problem: unknown): problem is F.AttemptAnswer {
  return typeof problem === "object" && problem !== null && "attempt" in problem;
}

function usable(adapter: Adapter, target: string, token?: string): Adapter {
  const why = adapter.refuses?.({ target, token });
  if (why) throw new StillholdsError("precondition_refused", `Nothing was sent: ${why}.`);
  return adapter;
}
