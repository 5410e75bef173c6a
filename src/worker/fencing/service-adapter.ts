import { listedTarget } from "#core/fencing/binding.ts";
import type { Registration } from "#core/fencing/registration.ts";
import { Refusal } from "#core/problem.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { guardedFetch, refuseUrl } from "#platform/outbound.ts";
import { type Adapter, strictHttpAdapter } from "#shared/fence-client/http-adapter.ts";
import { ordinaryAdapter } from "./ordinary-adapter.ts";
import type { FencingPorts } from "./ports.ts";

/** The adapter, with the target's credential. Throws if it could not send for this lease or attempt. */
export function serviceAdapter(
  ports: FencingPorts,
  adapter: Registration,
  { target, precondition }: { target: string; precondition?: BoundPrecondition | undefined },
): Adapter {
  if (adapter.runsIn !== "service") {
    throw new Refusal(
      "wrong_executor",
      `The adapter ${adapter.name} runs in the client. Use prepare.`,
    );
  }
  // An ordinary target could take the wire profile's resolve request for a write.
  if (adapter.mechanism !== precondition?.mechanism) {
    throw new Refusal(
      "precondition_refused",
      `The mechanism of the adapter ${adapter.name} has changed since the lease was issued.`,
    );
  }
  listedTarget(adapter, { lineage: ports.lineage, target });
  const refusal = refuseUrl(target, ports.outbound);
  if (refusal)
    throw new Refusal("precondition_refused", `The target cannot be called: ${refusal}.`);

  const secret = (name: string) => {
    const value = ports.secret(name)?.trim();
    if (value && /^[\x20-\x7e]+$/.test(value)) return value;
    throw new Refusal(
      "not_configured",
      `The adapter ${adapter.name} needs the Worker secret ${name}, as one line of printable ASCII. Nothing was sent.`,
    );
  };
  const { request, answers, timeoutMs, secretHeaders = {} } = adapter;
  const headers = Object.fromEntries(
    Object.entries(secretHeaders).map(([header, name]) => [header, secret(name)]),
  );
  if (!request || !answers) {
    return strictHttpAdapter(
      { urls: [target], headers, timeoutMs },
      { fetch: guardedFetch(ports.outbound), abortAfter: ports.abortAfter },
    );
  }
  const aws = adapter.aws && {
    ...adapter.aws,
    accessKeyId: secret(adapter.aws.accessKeyId),
    secretAccessKey: secret(adapter.aws.secretAccessKey),
    sessionToken: adapter.aws.sessionToken && secret(adapter.aws.sessionToken),
  };
  return ordinaryAdapter({ request, answers, timeoutMs, headers, aws }, ports);
}
