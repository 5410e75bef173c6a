// An object runs one alarm at a time, and that alarm also ships history. So the alarm only starts
// sends, and one that takes long goes on after it. Each endpoint has at most one send out, and its
// next starts when that one ends, whatever the others are doing.

import { within } from "#platform/deadline.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { Job } from "#platform/object/host.ts";
import { Courier } from "./courier.ts";
import { type EndpointRow, endpointsOf } from "./endpoints.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

class Sender {
  readonly #courier: Courier;
  /** The endpoints with a send out, and whether each was known to be slow when it began. */
  readonly #out = new Map<string, { isSlow: boolean }>();
  /** Each endpoint's last send. */
  readonly #last = new Map<string, { turn: number; tookMs: number }>();
  #turns = 0;
  /** How many more sends may start before the next alarm. */
  #allowance = 0;
  #isAlarmWaiting = false;
  /** What a send threw. The next run throws it, so that the job rests. */
  #thrown: { error: unknown } | undefined;

  constructor(private readonly context: ObjectContext) {
    this.#courier = new Courier(context);
  }

  /**
   * An endpoint that waits for a send to end is woken by that send. Its time here keeps an alarm
   * set, in case the object is restarted meanwhile.
   */
  dueAt(): number | null {
    const afterAnySend = this.context.now + NOTIFY_LIMITS.timeoutMs;
    const times = this.#waiting().map((endpoint) =>
      this.#hasRoomFor(endpoint) ? endpoint.retryAt : Math.max(endpoint.retryAt, afterAnySend),
    );
    return times.length > 0 ? Math.min(...times) : null;
  }

  async run(): Promise<void> {
    this.#rethrow();
    this.#allowance = NOTIFY_LIMITS.sendsPerRun;
    this.#isAlarmWaiting = true;
    const sending = this.#startSends();
    this.context.ports.waitUntil?.(sending);
    await within(NOTIFY_LIMITS.alarmWaitsMs, sending).catch(() => {});
    this.#isAlarmWaiting = false;
    this.#rethrow();
  }

  #rethrow(): void {
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (thrown) throw thrown.error;
  }

  #waiting(): EndpointRow[] {
    const all = [...endpointsOf(this.context).values()];
    return all.filter(({ pending, disabled }) => pending > 0 && !disabled);
  }

  #isSlow({ name, failures }: EndpointRow): boolean {
    const last = this.#last.get(name);
    // After a restart only its failures are known, and they may have been timeouts.
    return last ? last.tookMs >= NOTIFY_LIMITS.slowMs : failures > 0;
  }

  #hasRoomFor(endpoint: EndpointRow): boolean {
    if (this.#out.has(endpoint.name) || this.#out.size >= NOTIFY_LIMITS.connections) return false;
    const slow = [...this.#out.values()].filter(({ isSlow }) => isSlow);
    return !this.#isSlow(endpoint) || slow.length < NOTIFY_LIMITS.slowConnections;
  }

  /** Resolves when these sends, and all that follow from them, have ended. It never rejects. */
  async #startSends(): Promise<void> {
    const sends: Promise<void>[] = [];
    try {
      const now = this.context.tick();
      const turnOf = ({ name }: EndpointRow) => this.#last.get(name)?.turn ?? 0;
      for (const endpoint of this.#waiting().sort((a, b) => turnOf(a) - turnOf(b))) {
        if (this.#allowance > 0 && endpoint.retryAt <= now && this.#hasRoomFor(endpoint))
          sends.push(this.#send(endpoint));
      }
      if (!this.#isAlarmWaiting) this.#setAlarm();
    } catch (error) {
      this.#stop(error);
    }
    await Promise.all(sends);
  }

  async #send(endpoint: EndpointRow): Promise<void> {
    const { ports } = this.context;
    const startedAt = ports.now();
    this.#allowance--;
    this.#out.set(endpoint.name, { isSlow: this.#isSlow(endpoint) });
    await this.#courier.deliverNext(endpoint).catch((error) => this.#stop(error));
    this.#out.delete(endpoint.name);
    this.#last.set(endpoint.name, { turn: ++this.#turns, tookMs: ports.now() - startedAt });
    await this.#startSends();
  }

  #stop(error: unknown): void {
    this.#thrown = { error };
    this.#allowance = 0;
  }

  /** Once nothing waits, the other jobs are still asked: some wait for notifications to be sent. */
  #setAlarm(): void {
    const dueAt = this.dueAt();
    if (dueAt === null) this.context.wakeSoon();
    else this.context.wakeAt(Math.max(dueAt, this.context.now + 1));
  }
}

/** Not `remembered`, since sends that are out outlive a rollback. */
const senders = new WeakMap<ObjectContext, Sender>();

function senderOf(context: ObjectContext): Sender {
  const sender = senders.get(context) ?? new Sender(context);
  senders.set(context, sender);
  return sender;
}

export const sendJob: Job<ObjectContext> = {
  name: "notify",
  dueAt: (context) => senderOf(context).dueAt(),
  run: (context) => senderOf(context).run(),
};
