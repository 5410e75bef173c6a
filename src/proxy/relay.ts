// Stands between an MCP host and an MCP server. It notes reads, hands writes to the writer, and
// passes all else on as it came.
import { setTimeout as sleep } from "node:timers/promises";
import { INTERNAL_ERROR, INVALID_REQUEST } from "@modelcontextprotocol/client";
import type { Json } from "#core/json.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { isObject } from "#core/pointer.ts";
import { listTools } from "./config/listing.ts";
import { starterFor } from "./config/starter.ts";
import { RESOURCES, Tools } from "./config/tools.ts";
import type { Link, OpenLink } from "./links/link.ts";
import {
  envelopeOf,
  isRequest,
  type JsonObject,
  objectAt,
  type Packet,
  packetWith,
  type Request,
  type RequestId,
} from "./links/packet.ts";
import { Memory, type Read } from "./reads/memory.ts";
import { isFinal, valueOfAnswer } from "./reads/result.ts";
import { type Answer, Server } from "./server.ts";
import type { ProxyOptions, Session } from "./session.ts";
import { type Call, Writer } from "./writes/writer.ts";

export interface Ending {
  by: "host" | "server" | "configuration";
  why: string;
}

interface Ready {
  session: Session;
  writer: Writer;
}

/** What the host is reading. */
type Reading = { name: string; args: JsonObject; request: string };

export class Relay {
  readonly #ending: Promise<Ending>;
  readonly #host: Link;
  readonly #server: Server;
  readonly #open = new Map<Json | undefined, { call: Call; cancel(): void }>();
  readonly #writes = new Set<Promise<void>>();
  /** Reads that the server runs as tasks, by the task's id. */
  readonly #tasks = new Map<Json | undefined, Reading>();
  #ready: Ready | undefined;
  #listing: Promise<Ready> | undefined;
  #outdated = false;
  #serverName: Json | undefined;
  #end: (ending: Ending) => void = () => {};

  constructor(
    host: OpenLink,
    server: OpenLink,
    private readonly options: ProxyOptions,
  ) {
    this.#ending = new Promise<Ending>((resolve) => {
      this.#end = resolve;
    });
    this.#host = host({
      receive: (packet) => this.#fromHost(packet),
      // What cannot be read is not forwarded, since it might be a write. That goes for batches too.
      noise: () =>
        this.#host.send(
          failure(undefined, "Send one JSON-RPC message on each line.", INVALID_REQUEST),
        ),
      lost: () => {},
      closed: (why) => this.#end({ by: "host", why }),
    });
    this.#server = new Server(server, {
      receive: (packet) => {
        if (packet.method === "notifications/tools/list_changed") this.#outdated = true;
        this.#host.send(packet);
      },
      noise: (line) =>
        options.log(`The server wrote a line that is no message: ${line.slice(0, 200)}`),
      closed: (why) => this.#end({ by: "server", why: `The MCP server ${why}.` }),
    });
  }

  stop(): void {
    this.#end({ by: "host", why: "was stopped" });
  }

  /**
   * Resolves when either side has gone, the other has been told, and the server is stopped.
   *
   * @param reportMs How long the service then has to hear how the last write went.
   */
  async ended(reportMs: number): Promise<Ending> {
    const ending = await this.#ending;
    for (const { call, cancel } of [...this.#open.values()]) {
      if (ending.by !== "host") call.answer(failure(call.request.id, ending.why));
      cancel();
    }
    const reported = Promise.race([
      Promise.all(this.#writes),
      sleep(reportMs, undefined, { ref: false }),
    ]);
    await Promise.all([this.#server.close(), this.#host.close(), reported]);
    return ending;
  }

  #fromHost(packet: Packet): void {
    const { id, method, params } = packet;
    if (isRequest(packet) && !this.#open.has(packet.id)) this.#take(this.#callOf(packet));
    else if (isRequest(packet))
      this.#host.send(failure(id, "A request with this id is still open.", INVALID_REQUEST));
    else if (method === "tools/call")
      this.options.log("A tools/call with no id was not forwarded.");
    else {
      if (method === "notifications/cancelled") this.#open.get(params.requestId)?.cancel();
      this.#server.send(packet);
    }
  }

  /** Routes a request, after listing the tools if its route depends on them and they are not known. */
  #take(call: Call): void {
    const { request } = call;
    const { method, params } = request;
    const ready = this.#ready;
    const needsTools =
      method === "tools/call" || method === RESOURCES || (method === "tools/list" && !ready);
    const isKnown = method === RESOURCES || ready?.session.tools.has(String(params.name));
    if (!needsTools) {
      // A host that asks for the list may know of a change that the proxy was not told of.
      if (method === "tools/list") this.#outdated = true;
      this.#forward(call, (answer) => this.#overhear(request, answer));
    } else if (ready && isKnown && !this.#outdated && !this.#listing) {
      this.#route(ready, call);
    } else {
      this.#listing ??= this.#learnTools(request).finally(() => {
        this.#listing = undefined;
      });
      // A write rests on what had been answered when it arrived, not on what comes during this wait.
      const reads = ready?.session.memory.all();
      this.#listing.then(
        (listed) => this.#route(listed, call, reads),
        (error: Error) => call.answer(failure(request.id, error.message)),
      );
    }
  }

  #callOf(request: Request): Call {
    const cancelled = new AbortController();
    const close = () => this.#open.get(request.id)?.call === call && this.#open.delete(request.id);
    const call: Call = {
      request,
      signal: cancelled.signal,
      answer: (answer) => {
        if (!close()) return;
        this.#host.send(
          typeof answer === "string" ? failure(request.id, `The MCP server ${answer}.`) : answer,
        );
      },
    };
    const cancel = () => {
      close();
      cancelled.abort();
    };
    this.#open.set(request.id, { call, cancel });
    return call;
  }

  #route({ session, writer }: Ready, call: Call, reads?: Read[]): void {
    const { method, params, text: request } = call.request;
    const name = String(params.name);
    const read = (name: string, args: JsonObject) =>
      this.#forward(call, (answer) => this.#remember({ name, args, request }, answer));
    if (method === "tools/list") this.#forward(call, () => {});
    else if (method === RESOURCES) read(RESOURCES, { uri: params.uri ?? null });
    else if (session.tools.isRead(name)) read(name, objectAt(params, "arguments"));
    else {
      const written = writer.take(call, reads ?? session.memory.all());
      this.#writes.add(written);
      void written.then(() => this.#writes.delete(written));
    }
  }

  /** @param note Runs before the host has the answer, so that no write can arrive in between. */
  #forward(call: Call, note: (answer: Packet) => void): void {
    this.#server.request(call.request, call.signal, (answer: Answer) => {
      try {
        if (typeof answer !== "string") note(answer);
        call.answer(answer);
      } catch (error) {
        call.answer(failure(call.request.id, `Stillholds could not remember this read: ${error}`));
      }
    });
  }

  #remember(reading: Reading, answer: Pick<Packet, "result" | "error">): void {
    const session = this.#ready?.session;
    const settings = session?.tools.read(reading.name);
    if (!session || !settings || settings.ignore) return;
    const { task, taskId } = answer.result ?? {};
    if (isFinal(answer))
      session.memory.remember({ ...reading, value: valueOfAnswer(answer, settings) });
    else if (task ?? taskId) this.#tasks.set(isObject(task) ? task.taskId : taskId, reading);
  }

  /** Two kinds of answer that pass through matter: the server's name, and the result of a task. */
  #overhear({ method, params }: Request, answer: Packet): void {
    if (method === "initialize") this.#serverName = objectAt(answer.result, "serverInfo").name;
    const reading = this.#tasks.get(params.taskId);
    const inner = answer.result?.result;
    const finished = method === "tasks/get" &&
      isObject(inner) && { result: inner, error: undefined };
    if (!reading || (method !== "tasks/result" && !finished)) return;
    this.#tasks.delete(params.taskId);
    this.#remember(reading, finished || answer);
  }

  async #learnTools(trigger: Packet): Promise<Ready> {
    const { options } = this;
    this.#outdated = false;
    const listing = await listTools(this.#server, envelopeOf(trigger)).catch((error: unknown) => {
      this.#outdated = true;
      throw error;
    });
    const tools = new Tools(listing.tools, options.config);
    if (this.#ready) {
      this.#ready.session.tools = tools;
      return this.#ready;
    }
    const mistakes = tools.mistakes();
    if (mistakes.length > 0) {
      const why = `The proxy's configuration does not fit the server. ${mistakes.join("; ")}.`;
      this.#end({ by: "configuration", why });
      throw new Error(why);
    }
    if (tools.unsorted) {
      options.log(
        "The server marks no tool as a read, so no write can be checked. Start from this, with --config:",
      );
      for (const line of starterFor(tools.listed).split("\n")) options.log(line);
    }
    const target = options.config.target ?? targetNamed(listing.serverName ?? this.#serverName);
    const most = options.config.limits?.reads ?? PROXY_LIMITS.reads;
    const memory = new Memory(most, options.journal?.(target), ({ name }) =>
      options.log(
        `A read of ${name} was dropped for room. The next write that rests on it is denied once.`,
      ),
    );
    // The journal may hold reads from before the configuration ignored them.
    memory.dismiss(memory.all().filter(({ name }) => tools.read(name).ignore));
    const lineage = options.lineage ?? `proxy-${targetNamed(target)}`;
    const session = { ...options, server: this.#server, tools, memory, target, lineage };
    options.log(`Writes to ${target} go through the gate of the lineage ${lineage}.`);
    this.#ready = { session, writer: new Writer(session) };
    return this.#ready;
  }
}

/** A server's name in the letters that a lineage's name may have. */
function targetNamed(name: Json | undefined): string {
  const words = typeof name === "string" ? name.match(/[A-Za-z0-9][A-Za-z0-9._]*/g) : null;
  return words?.join("-").slice(0, 100) ?? "mcp";
}

function failure(id: RequestId | undefined, message: string, code = INTERNAL_ERROR): Packet {
  return packetWith({ ...(id !== undefined && { id }), error: { code, message } });
}
