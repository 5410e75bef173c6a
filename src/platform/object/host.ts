import type { Caller } from "#core/access.ts";
import {
  type Calls,
  type Envelope,
  handlerName,
  type InputOf,
  type ObjectRpc,
  type OutputOf,
} from "#core/calls/call.ts";
import { Refusal, type Result } from "#core/problem.ts";
import { backoffMs } from "#shared/backoff.ts";
import { logError } from "../log.ts";
import { spentQuota } from "../quota.ts";
import type { ObjectContext } from "./context.ts";

/** The use cases behind a set of calls. */
export type Handlers<Context, T extends Calls<T>> = {
  [Name in keyof T]: (
    context: Context,
    input: InputOf<T[Name]>,
    caller: Caller,
  ) => OutputOf<T[Name]> | Promise<OutputOf<T[Name]>>;
};

export type AnyHandlers<Context> = Record<
  string,
  (context: Context, input: never, caller: Caller) => unknown
>;

/** Work that the alarm does, in bounded steps. It may run late or twice. */
export interface Job<Context> {
  name: string;
  /** When there is next something to do, from the store alone. Null for never. */
  dueAt(context: Context): number | null;
  /** One step. If it throws, the job rests for a growing time and the others go on. */
  run(context: Context): void | Promise<void>;
}

const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 60_000;

/** Runs an object's calls and jobs. The Durable Object class only forwards to it. */
export class ObjectHost<Context extends ObjectContext> implements ObjectRpc {
  readonly #rests = new Map<Job<Context>, { until: number; failures: number }>();

  constructor(
    readonly context: Context,
    private readonly handlers: AnyHandlers<Context>,
    private readonly jobs: Job<Context>[],
    /** Runs before each call, to refuse it. */
    private readonly admit: (call: string) => void,
  ) {}

  async call(text: string): Promise<string> {
    const { name, call: sent, caller, input }: Envelope<never> = JSON.parse(text);
    const call = handlerName(sent);
    const { context } = this;
    let result: Result<unknown>;
    try {
      const handler = Object.hasOwn(this.handlers, call) ? this.handlers[call] : undefined;
      if (!handler)
        throw new Refusal(
          "unavailable",
          `${name} still runs the version before this one. Try again in a few minutes.`,
        );
      if (!context.stored) context.name = name;
      // Without a store nothing is awaited, so that the next call sees the store that this one makes.
      if (context.checkStore && context.stored) await context.checkStore();
      context.tick();
      this.admit(call);
      result = { ok: true, value: await handler(context, input, caller) };
    } catch (error) {
      if (!(error instanceof Refusal)) logError("call_failed", error, { name, call });
      const refusal =
        error instanceof Refusal
          ? error
          : (spentQuota(error, name) ??
            new Refusal("internal_error", `${name} failed. The cause is in the service's log.`));
      result = { ok: false, problem: refusal.problem };
    }
    return JSON.stringify(result);
  }

  /** Never throws: the platform gives up on an alarm that keeps failing. */
  async alarm(): Promise<void> {
    const { context } = this;
    context.alarmFired();
    try {
      if (!context.stored) return;
      if (context.checkStore) await context.checkStore();
      context.tick();
      await Promise.all(
        this.jobs.filter((job) => this.#dueAt(job) <= context.now).map((job) => this.#run(job)),
      );
      context.tick();
      const next = Math.min(...this.jobs.map((job) => this.#dueAt(job)));
      // The platform takes an alarm set to the running alarm's own time for that same alarm.
      if (next < Infinity) context.wakeAt(Math.max(next, context.now + 1));
    } catch (error) {
      if (error instanceof Refusal && error.problem.code === "store_too_new") return;
      logError("alarm_failed", error, { name: context.name });
      context.wakeAt(context.ports.now() + LONGEST_REST_MS);
    }
  }

  #dueAt(job: Job<Context>): number {
    const until = this.#rests.get(job)?.until ?? 0;
    // A rest that ends later than any can was timed before the clock went back.
    const rest = until - this.context.now > LONGEST_REST_MS ? 0 : until;
    return Math.max(job.dueAt(this.context) ?? Infinity, rest);
  }

  async #run(job: Job<Context>): Promise<void> {
    try {
      await job.run(this.context);
      this.#rests.delete(job);
    } catch (error) {
      logError("job_failed", error, { name: this.context.name, job: job.name });
      const failures = this.#rests.get(job)?.failures ?? 0;
      const until = this.context.tick() + backoffMs(failures, FIRST_REST_MS, LONGEST_REST_MS);
      this.#rests.set(job, { failures: failures + 1, until });
    }
  }
}
