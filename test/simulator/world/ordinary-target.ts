/** How long the target keeps an idempotency key, from the moment that it first sees it. */
export const KEY_MEMORY_MS = 45_000;

/**
 * An API that knows nothing of the wire profile, on the same record as the kit's target. It honours
 * `If-Match`, `Version` and `Idempotency-Key` where a request has them, and otherwise runs whatever arrives.
 */
export function createOrdinaryTarget(world, record) {
  const { random, network, scheduler } = world;
  const stored = new Map();

  function run({ headers, body }) {
    const { attemptId, effect } = JSON.parse(body);
    const token = headers["if-match"] ?? headers.version;
    if (token && token !== record.etag()) return { status: 412 };
    if (random.chance(0.1)) return { status: 400 };
    if (token) record.move();
    const commitId = `ordinary-${record.commits.length}`;
    record.commits.push({ attemptId, effect, token, commitId });
    return { status: 200, body: JSON.stringify({ id: commitId }) };
  }

  async function serve(init) {
    const key = init.headers["idempotency-key"];
    if (!key) return run(init);
    if (!(scheduler.now < stored.get(key)?.until))
      stored.set(key, { answer: run(init), until: scheduler.now + KEY_MEMORY_MS });
    return stored.get(key).answer;
  }

  return async function gateway(init) {
    // The manual says that nothing in front of a target which does not deduplicate may retry.
    const mayRepeat = "idempotency-key" in init.headers;
    const forward = () => network.send("gateway>target", () => serve(init), { mayRepeat });
    if (!world.strikes("badTargetAnswer")) return forward();
    // A rate limit refuses before it looks at the key, so it says nothing of an earlier send.
    if (random.chance(0.35)) return { status: 429 };
    if (random.chance(0.7)) await forward();
    return random.pick([{ status: 200, body: "Sign in" }, { status: 504 }, { status: 307 }]);
  };
}
