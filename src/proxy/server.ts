import { randomId } from "#client/transport.ts";
import type { Link, LinkEvents, OpenLink } from "./links/link.ts";
import { edited, type Packet, packetWith, type Request, type RequestId } from "./links/packet.ts";

/** The server's answer, or a clause that says why there is none. */
export type Answer = Packet | string;

/** The MCP server behind the proxy. The host's requests and the proxy's own share its one link. */
export class Server {
  readonly #link: Link;
  readonly #waiting = new Map<RequestId, (answer: Answer) => void>();
  readonly #ownIds = `stillholds-${randomId()}-`;
  #asked = 0;
  #gone: string | undefined;

  /** @param events `receive` gets all that is not the answer to a {@link request}. */
  constructor(open: OpenLink, events: Omit<LinkEvents, "lost">) {
    this.#link = open({
      noise: events.noise,
      lost: (id, why) => this.#waiting.get(id)?.(why),
      receive: (packet) => {
        const { id, method } = packet;
        if (id === undefined || method !== undefined) return events.receive(packet);
        // Nobody waits for an answer that comes after a cancellation or a time-out.
        this.#waiting.get(id)?.(packet);
      },
      closed: (why) => {
        if (this.#gone !== undefined) return;
        this.#gone = why;
        for (const take of this.#waiting.values()) take(why);
        events.closed(why);
      },
    });
  }

  /** For a notification, or for the host's answer to the server. */
  send(packet: Packet): void {
    this.#link.send(packet);
  }

  /** Calls `then` once, and at once when the answer comes, so that messages keep their order. */
  request(request: Request, signal: AbortSignal, then: (answer: Answer) => void): void {
    const giveUp = () => take("did not answer in time");
    const take = (answer: Answer) => {
      this.#waiting.delete(request.id);
      signal.removeEventListener("abort", giveUp);
      then(answer);
    };
    if (this.#gone !== undefined || signal.aborted) {
      then(this.#gone ?? "was not asked");
      return;
    }
    signal.addEventListener("abort", giveUp);
    this.#waiting.set(request.id, take);
    this.#link.send(request);
  }

  /** Sends a request of the proxy's own, under an id that no host uses. */
  async ask({ text, method = "" }: Packet, timeoutMs: number): Promise<Answer> {
    const id = `${this.#ownIds}${++this.#asked}`;
    const request = { ...edited(text, () => ({ id })), id, method };
    const late = new AbortController();
    const timer = setTimeout(() => {
      late.abort();
      this.send(packetWith({ method: "notifications/cancelled", params: { requestId: id } }));
    }, timeoutMs);
    const answer = await new Promise<Answer>((then) => this.request(request, late.signal, then));
    clearTimeout(timer);
    return answer;
  }

  close(): Promise<void> {
    this.#gone ??= "was stopped";
    for (const take of this.#waiting.values()) take(this.#gone);
    return this.#link.close();
  }
}
