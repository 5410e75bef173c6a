import {
  type Echo,
  isStrongEtag,
  PROFILE,
  type Reason,
  sameEcho,
  statusesFor,
  type WireAnswer,
  type WireRequest,
  wireAnswer,
} from "#core/fencing/wire.ts";
import { parseJson, stringifyJson } from "#core/json.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { problem, readRequest } from "./request.ts";
import type { Settlement, TargetStore } from "./store.ts";

export interface FencedCall<Effect, Context> {
  effect: Effect;
  attemptId: string;
  operation: string;
  /** The URL that the lease names. Behind a proxy it may differ from the request's. */
  target: string;
  /** Hono's context under `fenced`, and the `Request` under `fencedHandler`. */
  context: Context;
}

type Etag = string | null | undefined;

export interface FencedOptions<Transaction, Effect = unknown, Context = Request> {
  store: TargetStore<Transaction>;
  /** Rejects a request whose lease was for any other operation. */
  operation?: string;
  /** Checks and types the effect, as a zod schema's `parse` does. If it throws, that rejects. */
  parse?: (effect: unknown) => Effect;
  /** The record's current strong ETag, quotes included, or nothing if the record is gone. */
  etag(transaction: Transaction, call: FencedCall<Effect, Context>): Etag | Promise<Etag>;
  /** Makes the change. JSON that it returns is stored and handed to the caller as `result`. */
  write(transaction: Transaction, call: FencedCall<Effect, Context>): unknown;
  /** For tests. */
  now?: () => number;
  /** For tests. */
  newCommitId?: () => string;
}

/**
 * Makes a `fetch` handler that speaks the wire profile. It does not authenticate: put it behind
 * your own check. Errors from `etag`, `write` and the store are thrown on, after the rollback.
 *
 * @example
 * const refund = fencedHandler({
 *   store: durableObjectStore(ctx.storage),
 *   etag: (sql) => `"${sql.exec("SELECT version FROM orders").one().version}"`,
 *   write: (sql) => void sql.exec("UPDATE orders SET refunded = 1, version = version + 1"),
 * });
 * return refund(request);
 */
export function fencedHandler<Transaction, Effect = unknown>(
  options: FencedOptions<Transaction, Effect>,
): (request: Request) => Promise<Response> {
  const handle = createHandler(options);
  return (request) => handle(request, request);
}

export function createHandler<Transaction, Effect, Context>(
  options: FencedOptions<Transaction, Effect, Context>,
): (request: Request, context: Context) => Promise<Response> {
  const waits = [options.etag, options.write].some((f) => f.constructor.name === "AsyncFunction");
  if (options.store.synchronous && waits) {
    throw new TypeError("This store's transactions cannot wait: drop async from etag and write.");
  }
  return async (request, context) => {
    const read = await readRequest(request);
    if (read instanceof Response) return read;
    const stored = await answerOnce(options, read.message, read.echo, context);
    if (stored === undefined) {
      return problem(410, "attempt_forgotten", "Attempts this old are no longer remembered.");
    }
    const answer = wireAnswer.parse(JSON.parse(stored));
    if (!sameEcho(answer, read.echo)) {
      return problem(422, "attempt_conflict", "This attempt id was used for another request.");
    }
    return new Response(stored, {
      status: statusesFor(answer)[0],
      headers: { "content-type": "application/json", "cache-control": "no-store" },
    });
  };
}

async function answerOnce<Transaction, Effect, Context>(
  options: FencedOptions<Transaction, Effect, Context>,
  message: WireRequest,
  echo: Echo,
  context: Context,
): Promise<string | undefined> {
  const { store, now = Date.now, newCommitId = () => crypto.randomUUID() } = options;
  const { attemptId, operation, target } = message;
  const deadlineMs = Date.parse(message.deadline);
  const refused = (reason: Reason, result?: unknown) =>
    answerText({ profile: PROFILE, ...echo, outcome: "not_committed", reason, result });
  const refusing = (answer: string): Settlement<Transaction> => ({
    attemptId,
    deadlineMs,
    nowMs: now(),
    etag: () => undefined,
    refusal: () => answer,
    write: () => undefined,
    commit: () => answer,
  });
  if (message.action === "resolve") return store.settle(refusing(refused("cancelled")));

  try {
    if (operation !== (options.operation ?? operation)) {
      throw new Rejection({ code: "wrong_operation" });
    }
    const effect = parseEffect(message.effect, options.parse);
    const call = { effect, attemptId, operation, target, context };
    return await store.settle({
      attemptId,
      deadlineMs,
      nowMs: now(),
      etag: (transaction) => options.etag(transaction, call),
      // The clock is read here because `etag` may have waited for a lock.
      refusal: (etag) => {
        if (now() >= deadlineMs) return refused("deadline_passed");
        return checkedEtag(etag) === message.token ? undefined : refused("token_moved");
      },
      write: (transaction) => options.write(transaction, call),
      commit: (result) => {
        const commitId = newCommitId();
        return answerText({ profile: PROFILE, ...echo, outcome: "committed", commitId, result });
      },
    });
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    // A duplicate may have answered the attempt since the rollback. Then its answer stands.
    return store.settle(refusing(refused("rejected", error.result)));
  }
}

function parseEffect<Effect>(effect: unknown, parse?: (effect: unknown) => Effect): Effect;
function parseEffect(effect: unknown, parse = (given: unknown) => given): unknown {
  try {
    return parse(effect);
  } catch (error) {
    throw error instanceof Rejection ? error : new Rejection({ code: "invalid_effect" });
  }
}

/** A forgotten pair of quotes would otherwise read as a record that always moved. */
function checkedEtag(etag: unknown): unknown {
  if (etag === undefined || etag === null) return etag;
  if (typeof etag === "string" && isStrongEtag(etag)) return etag;
  throw new TypeError('etag must return a strong ETag with its quotes, such as `"41"`.');
}

/** Throws for an answer that an adapter would not accept, while the write can still be undone. */
function answerText(answer: WireAnswer): string {
  const text = stringifyJson(answer);
  if (new TextEncoder().encode(text).length > FENCING_LIMITS.answerBytes) {
    throw new RangeError(`A result may hold ${FENCING_LIMITS.resultBytes} bytes of JSON at most.`);
  }
  wireAnswer.parse(parseJson(text));
  return text;
}

/**
 * Throw it from `etag` or `write` to refuse an effect for good. The transaction is rolled back and
 * the attempt is stored as `not_committed`. Any other error stores nothing, so the attempt can be
 * sent again.
 *
 * @example if (effect.amount > order.paid) throw new Rejection({ code: "more_than_paid" });
 */
export class Rejection extends Error {
  override name = "Rejection";
  /** @param result JSON that is handed to the caller. */
  constructor(readonly result?: unknown) {
    super("The target rejected the effect.");
  }
}
