// What stands round the proxy in a run: an MCP server that keeps records, and the way to the service.
import { Stillholds } from "#client/stillholds.ts";
import { Refusal } from "#core/problem.ts";
import { packetWith } from "#proxy/links/packet.ts";

export const IDS = ["a", "b", "c"];
export const FIELDS = ["x", "y"];
const TOOLS = [{ name: "get", annotations: { readOnlyHint: true } }, { name: "put" }];

/** Each change gives one field a number higher than any before, so a value says how old it is. */
export function createShop(world, faults) {
  const { scheduler, random, did } = world;
  const records = Object.fromEntries(IDS.map((id) => [id, { x: 0, y: 0 }]));
  let values = 0;

  function change(id, field, by) {
    records[id][field] = ++values;
    did("changed", { id, field, value: values, by });
  }

  function resultOf({ id, method, params }) {
    if (method === "tools/list") return { tools: TOOLS };
    const args = params.arguments;
    if (params.name === "put") change(args.id, args.field, id);
    const text = params.name === "put" ? "Saved" : JSON.stringify(records[args.id]);
    return { content: [{ type: "text", text }] };
  }

  /** Requests and answers overtake each other, and the server takes no notice of a cancellation. */
  const link = (events) => ({
    close: async () => {},
    async send(request) {
      if (request.id === undefined) return;
      if (request.params.name === "put") did("forwarded", { call: request.id });
      await scheduler.sleep(random.between(1, random.pick([5, 120])));
      const result = resultOf(request);
      if (request.method === "tools/call" && random.chance(faults.silence)) {
        world.count("proxy: the server was silent");
        return did("fault");
      }
      await scheduler.sleep(random.between(1, random.pick([5, 120])));
      events.receive(packetWith({ id: request.id, result }));
    },
  });
  return { change, link };
}

/** The routes that the proxy uses, each as a call to the object. */
const ROUTES = [
  [/^batch$/, (batch) => ["batch", { batch }]],
  [/^artifacts$/, (artifact) => ["publish", { artifact }]],
  [/^artifacts\/(.+)\/(\d+)$/, (_, id, revision) => ["getArtifact", { id, revision: +revision }]],
  [
    /^artifacts\/(.+)\/(\d+)\/retire$/,
    (body, id, revision) => ["retire", { ...body, id, revision: +revision }],
  ],
  [/^gate$/, (body) => ["gateOnce", body]],
  [/^leases\/(.+)\/outcome$/, (body, leaseId) => ["reportOutcome", { ...body, leaseId }]],
];

/** The real SDK on the real lineage. A request may be slow, and it or its answer may be lost. */
export function createService(client, faults) {
  const { scheduler, random, did, count } = client.world;
  const lineage = client.rpc("lineage/l0");

  async function travel() {
    if (random.chance(faults.slowness)) await scheduler.sleep(random.between(1, 3000));
    if (!random.chance(faults.outage)) return;
    count("proxy: the service was unreachable");
    did("fault");
    throw new TypeError("The connection was lost.");
  }

  async function fetch(url, { body, headers }) {
    const path = decodeURIComponent(url.split("/l0/")[1]);
    const [pattern, callOf] = ROUTES.find(([pattern]) => pattern.test(path));
    const [call, input] = callOf(body && JSON.parse(body), ...pattern.exec(path).slice(1));
    await travel();
    const [status, answer] = await lineage(call, {
      ...input,
      idempotencyKey: headers["idempotency-key"],
    }).then(
      (answer) => [answer.allowed === false ? 409 : 200, answer],
      (error) => (error instanceof Refusal ? [409, error.problem] : Promise.reject(error)),
    );
    await travel();
    // The body of a real Response arrives in real time.
    return {
      status,
      ok: status === 200,
      headers: new Map(),
      text: async () => JSON.stringify(answer),
    };
  }
  return new Stillholds({ url: "http://service.example", key: "agent", retries: 1, fetch });
}
