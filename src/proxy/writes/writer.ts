// The writes of one connection: one at a time, each judged, forwarded if allowed, and reported.
import { randomId } from "#client/transport.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { limiter } from "#shared/pool.ts";
import { fits } from "../config/tools.ts";
import { objectAt, type Packet, type Request, toolError, withNote } from "../links/packet.ts";
import { type Readings, readAgain } from "../reads/again.ts";
import { type Read, stableJson } from "../reads/memory.ts";
import { ownChangesIn } from "../reads/own-changes.ts";
import { isFinal } from "../reads/result.ts";
import type { Answer } from "../server.ts";
import type { Session } from "../session.ts";
import { groundsOf } from "./grounds.ts";
import { findingsIn, isClear, type Judgement, judgeWrite, type Write } from "./judgement.ts";
import { reportOutcome } from "./outcome.ts";
import { RestlessParts } from "./restless.ts";
import { noteShadow } from "./shadow.ts";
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

    if (session.shadow) {
      noteShadow(session, {
        tool: toolOf(call),
        findings: write && findingsIn(write, before),
        decision: judged?.decision,
        needsApproval: write?.terms.needsApproval,
      });
    } else if (!judged?.decision.allowed || !isClear(judged))
      return this.#deny(call, judged, before);
    if (signal.aborted) return reportOutcome(session, judged, "failed_no_effect");

    const answer = await new Promise<Answer>((then) =>
      session.server.request(request, signal, then),
    );
    if (typeof answer === "string") {
      call.answer(`${answer}. Whether ${toolOf(call)} took effect is not known`);
      return reportOutcome(session, judged, "unknown");
    }
    if (write && answer.result?.resultType === "input_required") {
      this.#interrupted.set(nameOf(request), write);
      return call.answer(answer);
    }
    // A protocol error or a task has no content in which the model could be told of changes.
    const isResult = answer.result !== undefined && isFinal(answer);
    const done = isResult && answer.result?.isError !== true;
    try {
      const [after] = await Promise.all([
        readAgain(session, isResult ? this.#touchedBy(call) : [], request),
        reportOutcome(session, judged, done ? "done" : "unknown"),
      ]);
      this.#answer(call, answer, before, after);
    } catch (error) {
      // The write has run, so the host gets its answer whatever went wrong.
      session.log(`What ${toolOf(call)} changed could not be remembered: ${error}`);
      call.answer(answer);
    }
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
    const effect = objectAt(request.params, "arguments");
    const grounds = groundsOf(settings, effect, reads, (name) => session.tools.canRepeat(name));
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
      reportOutcome(session, judged, "failed_no_effect"),
    ]);
    const restless = this.#restless.among(judged.changes, now, again);
    const { decision } = judged;
    if (!decision.allowed)
      session.log(`${toolOf(call)} was denied: ${decision.code}, ${decision.decisionId}`);
    for (const name of new Set(judged.unanswered.map(({ name }) => name)))
      session.log(`${name} gave no answer. If it is only slow, raise limits.readMs or ignore it.`);
    for (const advice of new Set(restless.map(adviceOn))) session.log(advice);
    if (!call.signal.aborted) session.memory.dismiss(judged.dropped);
    call.answer(toolError(call.request, denialOf(toolOf(call), judged, restless)));
  }

  /** Answers with what changed across the write, and takes that as seen if the model was told. */
  #answer(call: Call, answer: Packet, before: Readings, after: Readings): void {
    const { memory, shadow } = this.session;
    if (call.signal.aborted) return;
    const changes = ownChangesIn(this.#touchedBy(call), before, after);
    call.answer(changes.length === 0 || shadow ? answer : withNote(answer, ownChangesOf(changes)));
    for (const { read, value } of changes) memory.revise(read, value);
  }
}

const toolOf = ({ request }: Call) => String(request.params.name);
const nameOf = ({ params }: Request) => stableJson([params.name, params.arguments]);
