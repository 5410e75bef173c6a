import { listedTarget } from "#core/fencing/binding.ts";
import type { Registration } from "#core/fencing/registration.ts";
import { headerProblem } from "#core/fencing/registration.ts";
import { Refusal } from "#core/problem.ts";
import { guardedFetch, refuseUrl } from "#platform/outbound.ts";
import { type Adapter, strictHttpAdapter } from "#shared/fence-client/http-adapter.ts";
import type { FencingPorts } from "./ports.ts";

/** The strict adapter with the target's credential. Throws if it could not send to `target`. */
export function serviceAdapter(
  ports: FencingPorts,
  adapter: Registration,
  target: string,
): Adapter {
  if (adapter.runsIn !== "service") {
    throw new Refusal(
      "wrong_executor",
      `The adapter ${adapter.name} runs in the client. Use prepare.`,
    );
  }
  listedTarget(adapter, { lineage: ports.lineage, target });
  const refusal = refuseUrl(target, ports.outbound);
  if (refusal)
    throw new Refusal("precondition_refused", `The target cannot be called: ${refusal}.`);
  const headers = Object.entries(adapter.secretHeaders ?? {}).map(([header, name]) => {
    const value = ports.secret(name)?.trim();
    if (value && !headerProblem(header, value)) return [header, value];
    throw new Refusal(
      "not_configured",
      `The adapter ${adapter.name} needs the Worker secret ${name}, as one line of printable ASCII. Nothing was sent.`,
    );
  });
  return strictHttpAdapter(
    { urls: [target], headers: Object.fromEntries(headers), timeoutMs: adapter.timeoutMs },
    { fetch: guardedFetch(ports.outbound), abortAfter: ports.abortAfter },
  );
}
