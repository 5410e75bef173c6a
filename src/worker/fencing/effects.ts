import { requireScope } from "#core/access.ts";
import { featureOfReads } from "#core/calls/call.ts";
import { effectDigest } from "#core/digest.ts";
import { type Attempt, isOpen, type Witness } from "#core/fencing/attempt.ts";
import { protectable, requireSamePromise } from "#core/fencing/binding.ts";
import type * as F from "#core/fencing/calls.ts";
import type { Registration } from "#core/fencing/registration.ts";
import type { Report } from "#core/fencing/report.ts";
import type { Idempotent } from "#core/idempotency-key.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { Denial } from "#core/schemas/lease.ts";
import { awaitSender, carryOut } from "#shared/fence-client/run.ts";
import { requireAdapter } from "./adapters.ts";
import { readAttempt, withReceipt } from "./attempts.ts";
import type { FencingPorts } from "./ports.ts";
import { serviceAdapter } from "./service-adapter.ts";

const CALL_TRIES = 3;
const RETRY_PAUSE_MS = 100;

/** Consumes the lease for a caller that will send the effect itself. */
export async function prepare(
  ports: FencingPorts,
  leaseId: string,
  input: F.PrepareInput & Idempotent,
): Promise<F.Order | Denial> {
  const { facts } = await admit(ports, leaseId, input.effect, "client");
  const order = await ports.call(
    "prepare",
    { ...input, leaseId, protectable: facts },
    featureOfReads(input),
  );
  return "attempt" in order ? { ...order, ...(await withReceipt(ports, order.attempt)) } : order;
}

/** Consumes the lease, sends the effect once and records the answer. A repeat never sends. */
export async function execute(
  ports: FencingPorts,
  leaseId: string,
  input: F.ExecuteInput,
): Promise<F.AttemptAnswer | Denial> {
  const { lease, registration, facts } = await admit(ports, leaseId, input.effect, "service");
  const adapter = registration && serviceAdapter(ports, registration, lease);
  const callId = ports.randomHex(16);
  const request = { ...input, leaseId, callId, protectable: facts };
  const order = await retried(ports, () => ports.call("prepare", request, featureOfReads(input)));
  if (!("attempt" in order)) return order;
  const attemptId = order.attempt.id;
  if (adapter && order.next === "send") {
    return carryOut(order, adapter, input, (report) => recordAsService(ports, attemptId, report));
  }
  const timeoutMs = registration?.timeoutMs ?? FENCING_LIMITS.defaultTimeoutMs;
  const read = () => ports.call("getAttempt", { attemptId });
  const { attempt } = await awaitSender({ attempt: order.attempt }, timeoutMs, { ...ports, read });
  return withReceipt(ports, attempt);
}

/** Checks, before the lease is consumed, everything that its object cannot. */
async function admit(
  ports: FencingPorts,
  leaseId: string,
  effect: unknown,
  runsIn: Registration["runsIn"],
) {
  const { lease } = await retried(ports, () => ports.call("getLease", { leaseId }));
  const bound = lease.precondition;
  if (!bound) {
    throw new Refusal(
      "not_fenced",
      `The lease has ${lease.assurance} assurance. Use the gate, or take a fenced lease.`,
    );
  }
  if (bound.runsIn !== runsIn) {
    const call = bound.runsIn === "service" ? "execute" : "prepare";
    throw new Refusal(
      "wrong_executor",
      `The adapter ${bound.adapter} runs in the ${bound.runsIn}. Use ${call}.`,
    );
  }
  if (runsIn === "client") requireScope(ports.caller, `adapter:${bound.adapter}`);
  // In these cases the object consumes nothing, and its answer is the more useful one.
  if (lease.state === "consumed" || effectDigest({ ...lease, effect }) !== lease.effectDigest) {
    return { lease };
  }
  const registration = requireAdapter(bound.adapter, await ports.findAdapter(bound.adapter));
  const use = { lineage: ports.lineage, target: lease.target, operation: lease.operation, effect };
  requireSamePromise(bound, registration, use);
  return { lease, registration, facts: protectable(registration, use) };
}

/** Records what the holder of the adapter's key saw. */
export async function recordResult(ports: FencingPorts, attemptId: string, report: Report) {
  return record(ports, attemptId, report, { kind: "key", keyId: ports.caller.id });
}

/** For an adapter in the client, says what to do. For one in the service, also does it. */
export async function recover(
  ports: FencingPorts,
  attemptId: string,
  { effect, token }: F.RecoverInput,
): Promise<F.Order> {
  const attempt = await readAttempt(ports, attemptId);
  if (!isOpen(attempt)) return { ...(await withReceipt(ports, attempt)), next: "none" };
  const { adapter: name, runsIn } = attempt.precondition;
  if (runsIn === "client") requireScope(ports.caller, `adapter:${name}`);
  const registration = await ports.findAdapter(name);
  const adapter =
    runsIn === "service" && serviceAdapter(ports, requireAdapter(name, registration), attempt);

  const payload = token === undefined ? undefined : { effect, token };
  const order = await ports.call("recoverAttempt", {
    attemptId,
    ...payload,
    allowsResend: stillPromises(ports, attempt, registration, effect),
    remembersForMs: registration?.remembersForMs,
  });
  if (!adapter || order.next === "none") {
    return { ...order, ...(await withReceipt(ports, order.attempt)) };
  }
  const recordIt = (report: Report) => recordAsService(ports, attemptId, report);
  return { ...(await carryOut(order, adapter, payload, recordIt)), next: "none" };
}

/** Whether the adapter is still registered on the terms that the lease was bound to. */
function stillPromises(
  { lineage }: FencingPorts,
  { precondition, target, operation }: Attempt,
  registration: Registration | undefined,
  effect: unknown,
): boolean {
  try {
    if (registration)
      requireSamePromise(precondition, registration, { lineage, target, operation, effect });
    return registration !== undefined;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

const recordAsService = (ports: FencingPorts, attemptId: string, report: Report) =>
  retried(ports, () => record(ports, attemptId, report, { kind: "service" })).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    const detail = `The target was called, but its answer could not be recorded. Recover the attempt ${attemptId}.`;
    throw new Refusal("unavailable", detail, { attemptId });
  });

async function record(ports: FencingPorts, attemptId: string, report: Report, witness: Witness) {
  const { attempt } = await ports.call("recordResult", { attemptId, report, witness });
  return withReceipt(ports, attempt);
}

/** Only for calls that are idempotent. */
async function retried<T>(ports: FencingPorts, call: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      const lost = error instanceof Refusal && error.problem.code === "unavailable";
      if (!lost || tries === CALL_TRIES) throw error;
      await ports.sleep(RETRY_PAUSE_MS * tries);
    }
  }
}
