import { randomUUID } from "node:crypto";
import { effectDigest } from "#core/digest.ts";
import type { Finding } from "#core/fencing/report.ts";
import { executeBody, isStrongEtag, requestDigest } from "#core/fencing/wire.ts";
import { timestamp } from "#core/time.ts";
import {
  type HttpPorts,
  type Sendable,
  strictHttpAdapter,
} from "#shared/fence-client/http-adapter.ts";
import { UsageError } from "../../io/errors.ts";

/** Wide enough that a target's clock need not be exact for a rule to be judged. */
export const DEADLINE_MS = 60_000;

export interface ProbeOptions {
  url: string;
  etagUrl: string;
  effect: unknown;
  operation: string;
  headers: Record<string, string>;
  timeoutMs: number;
}

export type Trial = Sendable & { token: string };
type Init = Parameters<HttpPorts["fetch"]>[1];

/** A rule was broken. The message says what was seen. */
export class Breach extends Error {}

/** Talks to a target through the same adapter that real effects use. */
export class Probe {
  constructor(private readonly options: ProbeOptions) {}

  /** The ETag as the target itself gives it, which no compression has altered. */
  async etag(): Promise<string> {
    const { etagUrl } = this.options;
    const response = await this.get("identity");
    const etag = response.headers.get("etag");
    if (!response.ok || etag === null) {
      const hint = [401, 403].includes(response.status)
        ? "Name the variable that holds its credential with --credential-env."
        : "Say where a GET gives the record's ETag with --etag-url.";
      throw new UsageError(`GET ${etagUrl} answered ${response.status} and gave no ETag. ${hint}`);
    }
    if (!isStrongEtag(etag)) throw new Breach("GET gave an ETag that is weak or has no quotes");
    return etag;
  }

  /** The answer to a GET of the record, without its body. */
  async get(acceptEncoding: string): Promise<Response> {
    const { etagUrl, headers, timeoutMs } = this.options;
    const response = await fetch(etagUrl, {
      headers: { "accept-encoding": acceptEncoding, "cache-control": "no-cache", ...headers },
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    }).catch(() => {
      throw new UsageError(`${etagUrl} did not answer a GET. Check that the target is running.`);
    });
    await response.body?.cancel();
    return response;
  }

  trial(token: string, { id = `verify-${randomUUID()}`, inMs = DEADLINE_MS } = {}): Trial {
    const { url: target, effect, operation } = this.options;
    const attempt = {
      id,
      deadline: timestamp(Date.now() + inMs),
      target,
      operation,
      effectDigest: effectDigest({ effect, target, operation }),
    };
    const body = executeBody(attempt, { effect, token });
    return { ...attempt, token, requestDigest: requestDigest(body) };
  }

  /** `alter` spoils the request on its way out. */
  send(trial: Trial, alter?: (init: Init) => Init): Promise<Finding> {
    return this.adapter(alter).send(trial, { effect: this.options.effect, token: trial.token });
  }

  resolve(trial: Trial): Promise<Finding> {
    return this.adapter().resolve(trial);
  }

  private adapter(alter = (init: Init) => init) {
    const { url, headers, timeoutMs } = this.options;
    return strictHttpAdapter(
      { urls: [url], headers, timeoutMs },
      { fetch: (to, init) => fetch(to, alter(init)), abortAfter: (ms) => AbortSignal.timeout(ms) },
    );
  }
}
