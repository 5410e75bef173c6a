import { headerProblem, urlProblem } from "#core/fencing/registration.ts";
import { type Finding, readAnswer, unknownFate } from "#core/fencing/report.ts";
import {
  type Addressed,
  echoOf,
  executeBody,
  isStrongEtag,
  type Payload,
  profileHeaders,
  RESOLVE_TAG,
  resolveBody,
  WEAK_TOKEN,
} from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Unreadable } from "#core/unreadable.ts";
import { discard, readBody } from "../body.ts";

export type Sendable = Addressed & { requestDigest: string };

/** Carries an attempt to its target. Write your own for a target that does not speak HTTP. */
export interface Adapter {
  /** Says why it could not send this, if so. It is asked before the lease is consumed. */
  refuses?(request: { target: string; token?: string }): string | undefined;
  /** Sends the effect once. It must not retry: every send is counted by the service first. */
  send(attempt: Sendable, payload: Payload): Promise<Finding>;
  /** Gets the stored outcome, or the target's promise never to run the attempt. */
  resolve(attempt: Sendable): Promise<Finding>;
}

export interface HttpAdapterOptions {
  /** The only URLs that it calls, compared as text. */
  urls: readonly string[];
  /** Added to every request, such as the target's credential. */
  headers?: Record<string, string>;
  /** For the whole exchange, the answer's body included. */
  timeoutMs?: number;
}

export interface HttpPorts {
  fetch(
    url: string,
    init: {
      method: "POST";
      headers: Record<string, string>;
      body: string;
      redirect: "manual";
      signal: AbortSignal;
    },
  ): Promise<Response>;
  abortAfter(ms: number): AbortSignal;
}

/** The strict HTTP profile of docs/wire-profile.md. It never throws once it is made. */
export function strictHttpAdapter(options: HttpAdapterOptions, ports: HttpPorts): Adapter {
  const { timeoutMs = FENCING_LIMITS.defaultTimeoutMs } = options;
  const urls = new Set(options.urls);
  const extra = { ...options.headers };
  const problem = [
    ...options.urls.map(urlProblem),
    ...Object.entries(extra).map(([name, value]) => headerProblem(name, value)),
  ].find(Boolean);
  if (problem) throw new TypeError(`Cannot make the HTTP adapter: ${problem}.`);
  if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs <= FENCING_LIMITS.timeoutMs)) {
    throw new TypeError(`timeoutMs must be a whole number from 1 to ${FENCING_LIMITS.timeoutMs}.`);
  }

  const refuses = ({ target, token }: { target: string; token?: string }) => {
    if (!urls.has(target)) return "the target is not one of the adapter's URLs";
    return token === undefined || isStrongEtag(token) ? undefined : WEAK_TOKEN;
  };

  const post = async (attempt: Sendable, token: string, body: string): Promise<Finding> => {
    if (refuses({ target: attempt.target, token })) return unknownFate("adapter_failed");
    const signal = ports.abortAfter(timeoutMs);
    const headers = { ...extra, ...profileHeaders(attempt.id, token, body) };
    let answered = false;
    try {
      const init = { method: "POST", headers, body, redirect: "manual", signal } as const;
      const response = await ports.fetch(attempt.target, init);
      answered = true;
      const { status } = response;
      // Browsers report a redirect that was not followed as status 0.
      if (response.redirected || status === 0 || (status >= 300 && status < 400)) {
        await discard(response);
        return unknownFate("redirect", status);
      }
      const bytes = await readBody(response, FENCING_LIMITS.answerBytes);
      return readAnswer(echoOf(attempt), status, new TextDecoder().decode(bytes));
    } catch (error) {
      if (error instanceof Unreadable && answered) return unknownFate("answer_too_large");
      // The error is dropped because a runtime's message may quote a header.
      return unknownFate(signal.aborted ? "timeout" : "unreachable");
    }
  };

  return {
    refuses,
    send: (attempt, payload) => post(attempt, payload.token, executeBody(attempt, payload)),
    resolve: async (attempt) => {
      const finding = await post(attempt, RESOLVE_TAG, resolveBody(attempt));
      const bare = finding.outcome === "precondition_failed";
      return bare ? unknownFate("unexpected_status", 412) : finding;
    },
  };
}
