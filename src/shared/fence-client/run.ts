import type { Attempt } from "#core/fencing/attempt.ts";
import type { AttemptAnswer, Order } from "#core/fencing/calls.ts";
import { isBareRefusal, type Report, report, unknownFate } from "#core/fencing/report.ts";
import { isPayloadOf, type Payload } from "#core/fencing/wire.ts";
import { backoffMs } from "../backoff.ts";
import type { Adapter } from "./http-adapter.ts";

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;
/** Time for the sender to record what it saw. */
const RECORD_MS = 1000;

/** Does the one thing that an order allows. Whatever goes wrong is a finding, never an error. */
export async function contact(
  { attempt, next }: Order,
  adapter: Adapter,
  payload: Payload | undefined,
): Promise<{ report: Report; result?: unknown }> {
  try {
    const sending = next === "send" && payload;
    if (sending && !isPayloadOf(attempt, payload)) return { report: unknownFate("adapter_failed") };
    const finding = await (sending ? adapter.send(attempt, payload) : adapter.resolve(attempt));
    const { result, ...seen } = finding;
    const checked = report.safeParse(seen).data ?? unknownFate("unbound_answer");
    // Nothing that a resolve meets says how the send fared.
    if (isBareRefusal(checked) && !sending) {
      return { report: unknownFate("unbound_refusal", 412) };
    }
    return { report: checked, ...(result !== undefined && { result }) };
  } catch {
    return { report: unknownFate("adapter_failed") };
  }
}

/** Contacts the target if the order allows it, and records what was seen. */
export async function carryOut(
  order: Order,
  adapter: Adapter,
  payload: Payload | undefined,
  record: (report: Report) => Promise<AttemptAnswer>,
): Promise<AttemptAnswer> {
  const { next, ...answer } = order;
  if (next === "none") return answer;
  const { report, ...returned } = await contact(order, adapter, payload);
  const { wouldDeny } = order;
  const recorded = { ...(await record(report)), ...(wouldDeny && { wouldDeny }) };
  const meant = isBareRefusal(report) ? "not_committed" : report.outcome;
  return recorded.attempt.state === meant ? { ...recorded, ...returned } : recorded;
}

/** Waits for another caller's first send, which would be cancelled by recovering it now. */
export async function awaitSender<Answer extends { attempt: Attempt }>(
  first: Answer,
  timeoutMs: number,
  ports: { read(): Promise<Answer>; sleep(ms: number): Promise<void>; now(): number },
): Promise<Answer> {
  const ageMs = Math.max(0, ports.now() - Date.parse(first.attempt.preparedAt));
  let leftMs = timeoutMs + RECORD_MS - ageMs;
  let answer = first;
  for (let retry = 0; answer.attempt.state === "prepared" && leftMs > 0; retry++) {
    const pauseMs = backoffMs(retry, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    await ports.sleep(pauseMs);
    leftMs -= pauseMs;
    answer = await ports.read();
  }
  return answer;
}
