import { AwsV4Signer } from "aws4fetch";
import { sha256Hex } from "#core/digest.ts";
import { readOrdinaryAnswer } from "#core/fencing/ordinary-answer.ts";
import { type FilledRequest, fillRequest } from "#core/fencing/ordinary-request.ts";
import type { AnswerTerms, RequestTemplate } from "#core/fencing/ordinary-terms.ts";
import type { Registration } from "#core/fencing/registration.ts";
import { unknownFate } from "#core/fencing/report.ts";
import { echoOf } from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { timestamp } from "#core/time.ts";
import { discard, guardedFetch, readBody } from "#platform/outbound.ts";
import type { Adapter } from "#shared/fence-client/http-adapter.ts";
import type { FencingPorts } from "./ports.ts";

/** A shorter text would be found in answers by chance. */
const SHORTEST_SECRET = 6;

/** An adapter's settings, with the values of its secrets in place of their names. */
interface OrdinaryOptions {
  request: RequestTemplate;
  answers: AnswerTerms;
  timeoutMs: number;
  headers: Record<string, string>;
  aws: Registration["aws"];
}

/** Sends the request that an admin described, once for each call. */
export function ordinaryAdapter(
  options: OrdinaryOptions,
  ports: Pick<FencingPorts, "outbound" | "abortAfter" | "now">,
): Adapter {
  const secrets = secretsIn(options);
  return {
    async send(attempt, { effect, token }) {
      const values = { effect, token, idempotencyKey: attempt.id };
      const request = fillRequest(options.request, attempt.target, values);
      const headers = await headersOf(request, options, ports.now());
      const signal = ports.abortAfter(options.timeoutMs);
      const init = { method: request.method, body: request.body, headers, signal };
      // The error is dropped because a runtime's message may quote a header.
      const response = await guardedFetch(ports.outbound)(request.url, init).catch(() => {});
      if (!response) return unknownFate(signal.aborted ? "timeout" : "unreachable");
      const { status } = response;
      if (status >= 300 && status < 400) {
        await discard(response);
        return unknownFate("redirect", status);
      }
      // The status may say all that is needed, so a body that cannot be read is no failure.
      const bytes = await readBody(response, FENCING_LIMITS.ordinaryAnswerBytes).catch(() => {});
      const body = bytes ? new TextDecoder().decode(bytes) : undefined;
      const answer = { status, body, header: (name: string) => response.headers.get(name) };
      return readOrdinaryAnswer(options.answers, echoOf(attempt), answer, secrets);
    },
    // An ordinary target cannot be asked what became of a request.
    resolve: async () => unknownFate("no_result"),
  };
}

async function headersOf(request: FilledRequest, { headers, aws }: OrdinaryOptions, nowMs: number) {
  const secret = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
  const all: Record<string, string> = { ...request.headers, ...Object.fromEntries(secret) };
  if (!aws) return all;
  const signed = await new AwsV4Signer({
    ...request,
    ...aws,
    // Without it the library leaves the body of an S3 request unsigned.
    headers: { ...all, "x-amz-content-sha256": sha256Hex(request.body ?? "") },
    datetime: timestamp(nowMs).replace(/[:-]|\.\d+/g, ""),
  }).sign();
  return Object.fromEntries(signed.headers);
}

/** Each credential as a target might repeat it: whole, without its scheme, or decoded from `Basic`. */
function secretsIn({ headers, aws }: OrdinaryOptions): string[] {
  const forms = Object.values(headers).flatMap((value) => {
    const bare = value.replace(/^\S+ +/, "");
    const isBasic = /^basic +([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/i.test(
      value,
    );
    const [user = "", ...password] = isBasic ? atob(bare).split(":") : [];
    return [value, bare, password.join(":") || user];
  });
  const keys = [aws?.accessKeyId, aws?.secretAccessKey, aws?.sessionToken];
  return [...forms, ...keys].flatMap((text) =>
    text && text.length >= SHORTEST_SECRET ? text : [],
  );
}
