import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import type { Reread } from "#client/fenced.ts";
import type { GuardOptions } from "#client/guard.ts";
import type { Via } from "#client/local-adapter.ts";
import type { Stillholds } from "#client/stillholds.ts";
import type { Effect } from "#core/schemas/artifact.ts";
import type { PreconditionInput } from "#core/schemas/precondition.ts";
import type { FencedRequest } from "./progress.ts";

type Lookup<T> = (request: FencedRequest, config: LangGraphRunnableConfig) => T | Promise<T>;

/** The evidence: the target's token, and the versions of the facts, as they are now. */
export interface FreshRead extends Reread {
  /** When the read began, if that was before the call, as with a replica. */
  observedAt?: string | undefined;
}

/** What both graphs take. */
export interface GraphOptions {
  stillholds: Stillholds;
  /** Names the lineage, so that whoever writes a request cannot choose it. */
  lineage?:
    | ((
        request: Omit<FencedRequest, "lineage">,
        config: LangGraphRunnableConfig,
      ) => string | Promise<string>)
    | undefined;
  /** Keys the checkpoint's seal, so that whoever can edit a checkpoint cannot make a new one. */
  secret?: string | undefined;
}

export interface GuardedGraphOptions<Value = unknown>
  extends GraphOptions,
    Omit<GuardOptions<Value, unknown>, "target" | "operation" | "onceKey"> {
  /** Finds the effect that a request refers to. It must give the same one each time. */
  effect: Lookup<Effect & { effect: Value; onceKey?: string | undefined }>;
}

export interface FencedGraphOptions extends GraphOptions {
  /** Ask for a Stillholds approval, in place of a yes to an interrupt. */
  approval?:
    | boolean
    | {
        /** Your words for the approver, shown apart from the effect. */
        summary?: Lookup<string> | undefined;
        /** How long to wait for the answer before interrupting. Default 0. */
        waitMs?: number | undefined;
      }
    | undefined;
  /** Shadow mode: the gate's verdict is only recorded, and this runs the effect, unfenced. */
  shadow?:
    | ((action: Effect, request: FencedRequest, config: LangGraphRunnableConfig) => unknown)
    | undefined;
  /** Finds the effect that a request refers to. It must give the same one each time. */
  effect: Lookup<Effect & { onceKey?: string | undefined }>;
  /** Finds the adapter's name, and the token that the plan was made on. */
  precondition: Lookup<PreconditionInput>;
  /** Reads the facts from where they live. It runs before the lease, and again after it. */
  reread: Lookup<FreshRead>;
  /** Whom `reread` speaks for. The key needs the scope `authority:NAME`. */
  authority: string;
  /** The adapter, if it runs in the client. */
  via?: Via | undefined;
  /** How long a lease lasts. Default: 30 s. */
  ttlMs?: number | undefined;
  /** Let a yes to the recovery interrupt send the effect again, where that is safe. Default: false. */
  resend?: boolean | undefined;
}
