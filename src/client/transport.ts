import { JsonError, stringifyJson } from "#core/json.ts";
import type { Problem } from "#core/problem.ts";
import { timestamp } from "#core/time.ts";
import { backoffMs, jittered } from "#shared/backoff.ts";
import { cloudflareError } from "./cloudflare-error.ts";
import { connectionError } from "./connection-error.ts";
import { StillholdsError } from "./error.ts";
import { traced } from "./tracing.ts";

export interface ClientOptions {
  /** Defaults to `STILLHOLDS_URL`, then to where `stillholds serve` listens. */
  url?: string | undefined;
  /** Defaults to `STILLHOLDS_KEY`. */
  key?: string | undefined;
  /** For each try. Default 10,000. */
  timeoutMs?: number | undefined;
  /** Further tries of a request that is safe to repeat. Default 3. */
  retries?: number | undefined;
  /** The wait before the first retry, doubled for each one after. Default 200. */
  baseDelayMs?: number | undefined;
  /** Such as a service binding's `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

export interface ApiRequest extends CallOptions {
  method: "GET" | "PUT" | "POST" | "DELETE";
  path: string;
  query?: object | undefined;
  body?: unknown;
  idempotencyKey?: string | undefined;
  /** Whether a request that may already have been stored can be sent again. */
  repeatable: boolean;
  /** Whether a 409 with `allowed: false` is an answer and not an error. */
  denies?: boolean;
  timeoutMs?: number | undefined;
}

export const DEFAULT_URL = "http://127.0.0.1:8787";
const LONGEST_DELAY_MS = 10_000;
const PASSING_STATUSES = [429, 500, 502, 503, 504];
/** These come with a 503, and no retry within seconds mends them. */
const LASTING_CODES = ["not_configured", "store_too_new", "history_backlog"];

/** Joins a path, with each value encoded as one segment. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  for (const value of values) {
    // A URL would drop or resolve these, and the request would go to another route.
    if (/^\.{0,2}$|\p{Surrogate}/u.test(String(value))) {
      throw new StillholdsError(
        "invalid_request",
        `${JSON.stringify(value)} cannot be a name, key or id.`,
      );
    }
  }
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** `crypto.randomUUID` is missing on pages served over plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}

/** Sends requests to one service with one key. */
export class Transport {
  readonly url: string;
  readonly #key: string | undefined;
  readonly #options: ClientOptions;
  #clock: { serviceMs: number; localMs: number } | undefined;

  constructor(options: ClientOptions) {
    const env = typeof process === "undefined" ? {} : process.env;
    this.url = (options.url ?? (env.STILLHOLDS_URL || DEFAULT_URL)).trim().replace(/\/+$/, "");
    this.#key = (options.key ?? env.STILLHOLDS_KEY)?.trim();
    this.#options = options;
    if (!/^https?:\/\/[^/@]+(\/[^?#]*)?$/i.test(this.url)) {
      throw new StillholdsError(
        "invalid_request",
        "The service's URL must look like https://HOST, with no credentials or query.",
      );
    }
    if (this.#key && !/^[ -~]+$/.test(this.#key)) {
      throw new StillholdsError(
        "invalid_request",
        "The key holds characters that no key has. Copy it again.",
      );
    }
  }

  /** The service's time now, or a little earlier. The local time until the service has answered once. */
  now(): string {
    const clock = this.#clock;
    return timestamp(
      clock
        ? clock.serviceMs + Math.max(1, Math.ceil(performance.now() - clock.localMs))
        : Date.now(),
    );
  }

  get knowsServiceTime(): boolean {
    return this.#clock !== undefined;
  }

  get<T>(path: string, query?: object, options?: CallOptions): Promise<T> {
    return this.send({ method: "GET", path, query, repeatable: true, signal: options?.signal });
  }

  /** For a write that changes nothing when it is sent a second time. */
  post<T>(path: string, body: unknown, options?: Partial<ApiRequest>): Promise<T> {
    return this.send({ method: "POST", path, body, repeatable: true, ...options });
  }

  send<T>(request: ApiRequest): Promise<T> {
    return traced(this.url, request, (headers) => this.#retrying<T>(request, headers));
  }

  async #retrying<T>(request: ApiRequest, traceHeaders: Record<string, string>): Promise<T> {
    const { retries = 3, baseDelayMs = 200 } = this.#options;
    const body = request.body === undefined ? undefined : encode(request.body);
    const headers = { ...this.#headers(request), ...traceHeaders };
    for (let retry = 0; ; retry++) {
      const outcome = await this.#try<T>(request, headers, body);
      if ("value" in outcome) return outcome.value;
      const { error, retryAfterMs = 0 } = outcome;
      const passing =
        PASSING_STATUSES.includes(error.status ?? 503) && !LASTING_CODES.includes(error.code);
      // A 429 is given before anything is stored.
      const safe = request.repeatable || error.status === 429;
      if (!passing || !safe || retry >= retries || retryAfterMs > LONGEST_DELAY_MS) throw error;
      const waitMs = jittered(backoffMs(retry, baseDelayMs, LONGEST_DELAY_MS), Math.random());
      await sleep(Math.max(waitMs, retryAfterMs), request.signal);
    }
  }

  async #try<T>(
    request: ApiRequest,
    headers: Record<string, string>,
    body: string | undefined,
  ): Promise<{ value: T } | { error: StillholdsError; retryAfterMs?: number }> {
    request.signal?.throwIfAborted();
    const timeoutMs = request.timeoutMs ?? this.#options.timeoutMs ?? 10_000;
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    request.signal?.addEventListener("abort", abort);
    const send = this.#options.fetch ?? fetch;
    try {
      const init = {
        method: request.method,
        headers,
        body,
        redirect: "manual",
        signal: controller.signal,
      } as const;
      const response = await send(`${this.url}${request.path}${queryString(request.query)}`, init);
      const serviceMs = Number(response.headers.get("stillholds-time"));
      if (serviceMs > 0) this.#clock = { serviceMs, localMs: performance.now() };
      return this.#read(request, response, await response.text());
    } catch (cause) {
      request.signal?.throwIfAborted();
      return controller.signal.aborted
        ? {
            error: new StillholdsError(
              "timeout",
              `${this.url} did not answer within ${timeoutMs} ms.`,
              { cause },
            ),
          }
        : {
            error: new StillholdsError("unreachable", connectionError(this.url, cause), { cause }),
          };
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener("abort", abort);
    }
  }

  #headers({ body, idempotencyKey }: ApiRequest): Record<string, string> {
    return {
      ...(this.#key && { authorization: `Bearer ${this.#key}` }),
      ...(body !== undefined && { "content-type": "application/json" }),
      // A header carries visible ASCII only.
      ...(idempotencyKey !== undefined && {
        "idempotency-key": idempotencyKey.replace(/[^!-$&-~]/gu, encodeURIComponent),
      }),
    };
  }

  #read<T>(request: ApiRequest, response: Response, text: string) {
    const { status } = response;
    const answer = parse<T & Partial<Problem>>(text);
    if (answer && (response.ok || (request.denies && status === 409 && answer.allowed === false)))
      return { value: answer };
    const retryAfterMs =
      status === 429 ? Number(response.headers.get("retry-after")) * 1000 || 0 : 0;
    const { code, detail } = answer ?? {};
    const error =
      code && detail
        ? new StillholdsError(code, detail, { status, problem: { ...answer, code, detail } })
        : new StillholdsError(
            "bad_answer",
            cloudflareError(response, text) ??
              `${this.url} answered ${status}, and not as Stillholds does. Check the URL.`,
            { status },
          );
    return { error, retryAfterMs };
  }
}

function encode(body: unknown): string {
  try {
    return stringifyJson(body);
  } catch (cause) {
    throw cause instanceof JsonError
      ? new StillholdsError("invalid_request", cause.message, { cause })
      : cause;
  }
}

function parse<T>(text: string): T | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function queryString(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return given.length === 0
    ? ""
    : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** Waits, or rejects with the signal's reason. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve();
    }, ms);
    const stop = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", stop, { once: true });
  });
}
