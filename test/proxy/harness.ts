import { randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { configSchema } from "#proxy/config/schema.ts";
import { packetOf } from "#proxy/links/packet.ts";
import { Relay } from "#proxy/relay.ts";

export const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
export const textOf = (result) => result.content.map((block) => block.text).join("\n");
export const NEVER = new Promise(() => {});

/**
 * The real relay between a host and a server that the test plays. The server keeps `records`, with
 * `get` to read one and `put` to merge into one. `reads` and `writes` add tools, each a function from
 * its arguments to a result.
 */
export function proxied(
  stillholds,
  { config = {}, reads = {}, writes = {}, records = {}, ...options } = {},
) {
  const tools = {
    reads: {
      get: ({ id }) =>
        id in records ? text(records[id]) : { ...text("No such record"), isError: true },
      ...reads,
    },
    writes: {
      put({ id, set }) {
        if (set) records[id] = { ...records[id], ...set };
        return text("Saved");
      },
      ...writes,
    },
  };
  const lineage = stillholds.lineage(options.lineage ?? `test-${randomUUID()}`);
  // A busy machine must not change how often a read is made.
  const limits = { gateMs: 600_000, ...config.limits };
  const waiting = new Map();
  const ends = {};
  let ids = 0;

  async function serve({ id, method, params }) {
    const listed = (kind) =>
      Object.keys(tools[kind]).map((name) => ({
        name,
        annotations: { readOnlyHint: kind === "reads" && !options.unmarked },
      }));
    const run =
      method === "tools/call"
        ? (tools.reads[params.name] ?? tools.writes[params.name])
        : options.methods?.[method];
    const result =
      method === "tools/list"
        ? { tools: [...listed("reads"), ...listed("writes")] }
        : await run(params.arguments ?? params, params);
    ends.server.receive(
      packetOf(result.raw?.(id) ?? JSON.stringify({ jsonrpc: "2.0", id, result })),
    );
  }

  const link = (side, take) => (events) => {
    ends[side] = events;
    return { send: (packet) => queueMicrotask(() => take(packet)), close: async () => {} };
  };
  const proxy = {
    records,
    tools,
    lineage,
    ends,
    /** What has reached the server. */
    received: [],
    logs: [],
    callsOf: (name) => proxy.received.filter(({ params }) => params.name === name),
    send: (message) =>
      ends.host.receive(
        packetOf(
          typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }),
        ),
      ),
    /** Resolves to the answer's packet. The promise has the request's `id`. */
    request(method, params, write = (line) => line) {
      const id = ++ids;
      const answered = new Promise((resolve) => waiting.set(id, resolve));
      proxy.send(write(JSON.stringify({ jsonrpc: "2.0", id, method, params })));
      return Object.assign(answered, { id });
    },
    call(name, args = {}, more = {}) {
      const asked = proxy.request("tools/call", { name, arguments: args, ...more });
      return Object.assign(
        asked.then(({ result, error }) => result ?? error),
        { id: asked.id },
      );
    },
    cancel: ({ id }) =>
      proxy.send({ method: "notifications/cancelled", params: { requestId: id } }),
    async events() {
      const events = [];
      for await (const event of lineage.history()) events.push(event);
      return events;
    },
  };
  const relay = new Relay(
    link("host", (packet) => waiting.get(packet.id)?.(packet)),
    link("server", (packet) => {
      proxy.received.push(packet);
      if (packet.id !== undefined) serve(packet);
    }),
    {
      service: async () => stillholds,
      log: (line) => proxy.logs.push(line),
      ...options,
      lineage: lineage.name,
      config: configSchema.parse({ target: "shop", ...config, limits }),
    },
  );
  proxy.ended = relay.ended(10_000);
  onTestFinished(() => {
    relay.stop();
    return proxy.ended;
  });
  return proxy;
}
