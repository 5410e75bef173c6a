import { APPROVAL_LIMITS } from "#core/limits.ts";
import type {
  Approval,
  ApprovalDetail,
  ApprovalInput,
  ApprovalPage,
  ApprovalQuery,
  ApprovalRecord,
  InboxPage,
  InboxQuery,
  WaitQuery,
} from "#core/schemas/approval.ts";
import { withPlainRef } from "./leases.ts";
import { everyItem, noteUnasked, type SpanningOptions } from "./pages.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/** An approval, or its id. */
export type WhichApproval = string | Pick<Approval, "id">;

export interface WaitOptions extends CallOptions {
  /** How long to wait at most. By default, until the approval is decided or expires. */
  timeoutMs?: number | undefined;
  /** The state to wait out. Default `pending`. */
  while?: WaitQuery["while"];
}

/** How long an answer may take, beyond the time for which the service holds it back. */
const ANSWER_MS = 10_000;

/**
 * A lineage's approvals. The gate finds one by itself, from the revision and the effect.
 *
 * @example
 * const asked = await lineage.approvals.ask({ artifact: plan, effect, target, operation });
 * await lineage.approvals.wait(asked);
 * const decision = await lineage.gate({ artifact: plan, effect, target, operation });
 */
export class Approvals {
  constructor(
    private readonly transport: Transport,
    private readonly base: string,
  ) {}

  /** Asking again for the same revision and effect gives the same approval, in whatever state it is. */
  ask(input: ApprovalInput, options?: CallOptions): Promise<Approval> {
    return opened(this.transport.post(`${this.base}/approvals`, withPlainRef(input), options));
  }

  /** The exact effect, the facts that it rests on, and earlier rejections. */
  get(approval: WhichApproval, options?: CallOptions): Promise<ApprovalDetail> {
    return opened(this.transport.get(this.#path(approval), {}, options));
  }

  /** It stays `pending` until as many keys as it needs have approved. */
  approve(approval: WhichApproval, note?: string, options?: CallOptions): Promise<Approval> {
    return opened(this.transport.post(`${this.#path(approval)}/approve`, { note }, options));
  }

  reject(approval: WhichApproval, note?: string, options?: CallOptions): Promise<Approval> {
    return this.#end(`${this.#path(approval)}/reject`, note, options);
  }

  withdraw(approval: WhichApproval, note?: string, options?: CallOptions): Promise<Approval> {
    return this.#end(`${this.#path(approval)}/withdraw`, note, options);
  }

  /** Resolves once the approval is not pending, or with it still pending when the time is up. */
  async wait(approval: WhichApproval, options: WaitOptions = {}): Promise<ApprovalDetail> {
    const { timeoutMs = Infinity, while: state = "pending", signal } = options;
    const end = performance.now() + timeoutMs;
    for (;;) {
      const leftMs = Math.max(0, Math.ceil(end - performance.now()));
      const waitMs = Math.min(leftMs, APPROVAL_LIMITS.waitMs);
      const found = await opened<ApprovalDetail>(
        this.transport.send({
          method: "GET",
          path: this.#path(approval),
          query: { waitMs, while: state },
          repeatable: true,
          timeoutMs: waitMs + ANSWER_MS,
          signal,
        }),
      );
      if (found.state !== state || waitMs === leftMs) return found;
    }
  }

  /** Oldest first. */
  list(query: ApprovalQuery = {}, options?: CallOptions): AsyncGenerator<Approval, void> {
    const to = `${this.base}/approvals`;
    return everyItem(this.transport, to, query, options, (page: ApprovalPage) => page.approvals);
  }

  /** Sent once, since a second try would be refused for the very ending that the first one made. */
  #end(to: string, note: string | undefined, options: CallOptions | undefined): Promise<Approval> {
    return opened(this.transport.post(to, { note }, { ...options, repeatable: false }));
  }

  #path(approval: WhichApproval): string {
    return this.base + path`/approvals/${typeof approval === "string" ? approval : approval.id}`;
  }
}

/**
 * The approvals of all the lineages that the key reaches.
 *
 * @example for await (const { id, lineage } of client.approvals.list()) console.log(lineage, id);
 */
export class Inbox {
  constructor(private readonly transport: Transport) {}

  /** The pending ones, or the approved ones that are still unused, oldest first. */
  list(
    query: InboxQuery = {},
    { onUnaskedDatabases, ...options }: SpanningOptions = {},
  ): AsyncGenerator<ApprovalRecord, void> {
    const to = "/v1/approvals";
    return everyItem(this.transport, to, query, options, (page: InboxPage) => {
      noteUnasked(page, onUnaskedDatabases);
      return page.approvals;
    });
  }

  /** Finds an approval by its id alone. Its `lineage` says where to decide it. */
  get(id: string, options?: CallOptions): Promise<ApprovalDetail> {
    return opened(this.transport.get(path`/v1/approvals/${id}`, {}, options));
  }
}

async function opened<View>(answer: Promise<{ approval: View }>): Promise<View> {
  return (await answer).approval;
}
