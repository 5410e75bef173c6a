// The writes of one connection: one at a time, each judged, forwarded if allowed, and reported.
import { randomId } from "#client/transport.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { limiter } from "#shared/pool.ts";
import { fits } from "../config/tools.ts";
import { edited, objectAt, type Packet, type Request, toolError } from "../links/packet.ts";
import { type Readings, readAgain } from "../reads/again.ts";
import { partsChanged } from "../reads/change.ts";
import { type Read, stableJson } from "../reads/memory.ts";
import { withOwnChanges } from "../reads/own-changes.ts";
import { isFinal } from "../reads/result.ts";
import type { Answer } from "../server.ts";
import type { Session } from "../session.ts";
import { groundsOf } from "./grounds.ts";
import { findingsIn, isClear, type Judgement, judgeWrite, type Write } from "./judgement.ts";
import { RestlessParts } from "./restless.ts";
import { causesIn, describeCause } from "./shadow.ts";
import { termsOf } from "./terms.ts";
import { adviceOn, denialOf, ownChangesOf } from "./wording.ts";

/** A request of the host's that has not been answered. */
export interface Call {
  request: Request;
  /** Aborts when the host cancels the request, or leaves. */
  signal: AbortSignal;
  answer(answer: Answer): void;
}

interface Arrival extends Call {
  /** The reads that had been answered when the write arrived. */
  reads: Read[];
  arrivedAt: number;
}

const UNSORTED =
  "The MCP server marks none of its tools as a read, so no write can be checked. Whoever runs the " +
  "proxy must name the reads in a configuration: stillholds proxy init writes one to start from.";

export class Writer {
  readonly #inTurn = limiter(1);
  readonly #waiting = new Set<Arrival>();
  readonly #restless = new RestlessParts();
  /** Allowed writes for which the server has asked the host for more input, by tool and arguments. */
  readonly #interrupted = new Map<string, Write>();

  constructor(private readonly session: Session) {}

  /** Resolves once the call is answered and its outcome reported. It never rejects. */
  async take(call: Call, reads: Read[]): Promise<void> {
    const arrival = { ...call, reads, arrivedAt: performance.now() };
    this.#waiting.add(arrival);
    await this.#inTurn(() => this.#run(arrival)).catch((error: unknown) => {
      const why = error instanceof Error ? error.message : String(error);
      this.session.log(`${toolOf(call)} could not be checked: ${why}`);
      call.answer(
        toolError(
          call.request,
          `Stillholds did not run ${toolOf(call)}: it could not be checked. ${why}`,
        ),
      );
    });
    this.#waiting.delete(arrival);
  }

  async #run(call: Arrival): Promise<void> {
    const { session } = this;
    const { request, signal } = call;
    if (signal.aborted) return;
    let before: Readings = new Map();
    let write: Write | undefined;
    let judged: Judgement | undefined;
    try {
      if (session.tools.unsorted) throw new Error(UNSORTED);
      write = this.#writeOf(call);
      const grounds = write.grounds.map(({ read }) => read);
      judged = await judgeWrite(session, write, async () => {
        before = await readAgain(session, [...grounds, ...this.#touchedBy(call)], request);
        return before;
      });
    } catch (error) {
      if (signal.aborted) return;
      if (!session.shadow) throw error;
      session.log(`${toolOf(call)} could not be checked: ${error}`);
    }

    if (session.shadow) this.#noteShadow(call, write, judged, before);
    else if (!judged?.decision.allowed || !isClear(judged)) return this.#deny(call, judged, before);
    if (signal.aborted) return this.#report(judged, "failed_no_effect");

    const answer = await new Promise<Answer>((then) =>
      session.server.request(request, signal, then),
    );
    if (typeof answer === "string") {
      call.answer(`${answer}. Whether ${toolOf(call)} took effect is not known`);
      return this.#report(judged, "unknown");
    }
    if (write && answer.result?.resultType === "input_required") {
      this.#interrupted.set(nameOf(request), write);
      return call.answer(answer);
    }
    const done = answer.result && answer.result.isError !== true && isFinal(answer);
    const reported = this.#report(judged, done ? "done" : "unknown");
    // The write has run, so whatever goes wrong from here on, the host gets its answer.
    const told = await this.#absorb(call, before, answer).catch(() => answer);
    await reported;
    call.answer(told);
  }

  /** A later round of an interrupted write meets the gate as a replay of the first. */
  #writeOf({ request, reads, arrivedAt, signal }: Arrival): Write {
    const { session } = this;
    const { approvalMs = PROXY_LIMITS.approvalMs } = session.config.limits ?? {};
    const timing = { deadline: arrivedAt + approvalMs, signal };
    const earlier = this.#interrupted.get(nameOf(request));
    this.#interrupted.delete(nameOf(request));
    if (earlier && ("requestState" in request.params || "inputResponses" in request.params))
      return { ...earlier, ...timing };
    const terms = termsOf(session, request);
    const settings = session.tools.write(terms.act.operation);
    const grounds = groundsOf(settings, objectAt(request.params, "arguments"), reads);
    return { ...grounds, terms, callId: randomId(), ...timing };
  }

  /** The reads that this write could change, and that a later write may rest on. */
  #touchedBy(call: Call): Read[] {
    const { tools, memory } = this.session;
    const { touches } = tools.write(toolOf(call));
    const waiting = [...this.#waiting]
      .filter((other) => other !== call)
      .flatMap(({ reads }) => reads);
    return [...new Set([...memory.all(), ...waiting])].filter(
      ({ name }) => touches?.some((pattern) => fits(pattern, name)) ?? true,
    );
  }

  /** A denial teaches the memory nothing, since the host may have sent more writes already. */
  async #deny(call: Call, judged: Judgement | undefined, now: Readings): Promise<void> {
    if (!judged) throw new Error("The gate was not asked.");
    const { session } = this;
    const changed = judged.changes.map(({ ground }) => ground.read);
    const [again] = await Promise.all([
      readAgain(session, changed, call.request),
      this.#report(judged, "failed_no_effect"),
    ]);
    const restless = this.#restless.among(judged.changes, now, again);
    const { decision } = judged;
    if (!decision.allowed)
      session.log(`${toolOf(call)} was denied: ${decision.code}, ${decision.decisionId}`);
    for (const advice of new Set(restless.map(adviceOn))) session.log(advice);
    if (!call.signal.aborted) session.memory.dismiss(judged.dropped);
    call.answer(toolError(call.request, denialOf(toolOf(call), judged, restless)));
  }

  /** Takes what changed across the write as seen, and adds it to the answer. */
  async #absorb(call: Call, before: Readings, answer: Packet): Promise<Packet> {
    const { session } = this;
    // A protocol error or a task has no content in which the model could be told.
    const content = answer.result?.content;
    if (!Array.isArray(content) || !isFinal(answer)) return answer;
    const reads = this.#touchedBy(call);
    const after = await readAgain(session, reads, call.request);
    if (call.signal.aborted) return answer;
    const changed = reads.flatMap((read) => {
      const { key, value: seen } = read;
      // A read that was answered while the write was on its way has no other earlier state.
      const [was, now] = [before.has(key) ? before.get(key) : seen, after.get(key)];
      if (seen === undefined || was === undefined || now === undefined) return [];
      const value = withOwnChanges(seen, was, now);
      const parts = partsChanged(seen, value);
      if (parts.length > 0) session.memory.revise(read, value);
      return parts.length > 0 ? [{ read, parts }] : [];
    });
    if (changed.length === 0 || session.shadow) return answer;
    return edited(answer.text, (message) => {
      const result = objectAt(message, "result");
      const note = { type: "text", text: ownChangesOf(changed) };
      return { result: { ...result, content: [result.content ?? [], note].flat() } };
    });
  }

  /** Reports an allow's outcome, and retires a plan that the same call must not take up again. */
  async #report(
    judged: Judgement | undefined,
    outcome: "done" | "unknown" | "failed_no_effect",
  ): Promise<void> {
    if (!judged) return;
    const { lineage, artifact, decision, approval, changes } = judged;
    // A replayed allow had a first round, which the server has seen.
    const known = decision.allowed && decision.replayed && outcome !== "done" ? "unknown" : outcome;
    const spent = decision.allowed
      ? approval !== undefined
      : changes.length > 0 || approval?.state === "expired";
    try {
      if (decision.allowed) await lineage.leases.report(decision.leaseId, known);
      if (spent)
        await lineage.artifacts.retire(
          artifact,
          decision.allowed ? "The call has ended." : "The call must be made anew.",
        );
    } catch (error) {
      this.session.log(
        `The service could not be told how decision ${decision.decisionId} ended: ${error}`,
      );
    }
  }

  #noteShadow(
    call: Call,
    write: Write | undefined,
    judged: Judgement | undefined,
    now: Readings,
  ): void {
    const { session } = this;
    const causes = write ? causesIn(findingsIn(write, now)) : [];
    const { decision } = judged ?? {};
    if (!decision) causes.push({ reason: "not_checked" });
    else if (causes.length === 0 && !decision.allowed) causes.push({ reason: decision.code });
    else if (causes.length === 0 && write?.terms.needsApproval)
      causes.push({ reason: "approval_required" });
    session.memory.dismiss(write?.dropped ?? []);
    const tool = toolOf(call);
    if (causes.length > 0)
      session.log(`Shadow mode would have denied ${tool}: ${causes.map(describeCause).join("; ")}`);
    const { lineage, target } = session;
    session.shadow?.({
      at: new Date().toISOString(),
      lineage,
      target,
      tool,
      decisionId: decision?.decisionId,
      causes,
    });
  }
}

const toolOf = ({ request }: Call) => String(request.params.name);
const nameOf = ({ params }: Request) => stableJson([params.name, params.arguments]);
