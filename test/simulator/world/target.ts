import { durableObjectStore } from "#target/durable-object-store.ts";
import { fencedHandler } from "#target/handler.ts";
import { durableStorage } from "#test/support/storage.ts";
import { createOrdinaryTarget } from "./ordinary-target.ts";

export const TARGET_URL = "https://shop.example/refunds";

/** A target made with the real kit, behind a gateway that sometimes answers in its place. */
export function createTarget(world) {
  const { random, network } = world;
  const clockError = world.clockError();
  const commits = [];
  let version = 1;
  let lastAnswer = { status: 502, body: "" };
  const etag = () => `"${version}"`;

  let handler;
  const openHandler = () =>
    fencedHandler({
      store: durableObjectStore(durableStorage(world.openDatabase())),
      now: () => world.clock.now() + clockError,
      etag,
      write(_, { attemptId, effect }) {
        commits.push({ attemptId, effect, token: etag(), commitId: `commit-${++version}` });
      },
      newCommitId: () => commits.at(-1).commitId,
    });

  async function serve(url, { method, headers, body }) {
    handler ??= openHandler();
    const response = await handler(new Request(url, { method, headers, body }));
    return { status: response.status, body: await response.text() };
  }

  async function gateway(url, init) {
    const forward = () => network.send("gateway>target", () => serve(url, init));
    if (!world.strikes("badTargetAnswer")) {
      lastAnswer = await forward();
      return lastAnswer;
    }
    // A gateway that compares tags itself cannot tell that the attempt's own commit moved the tag.
    if (init.headers["if-match"] !== etag() && random.chance(0.7)) return { status: 412, body: "" };
    if (random.chance(0.6)) await forward();
    return random.pick([{ status: 200, body: "{}" }, { status: 504, body: "" }, lastAnswer]);
  }

  /** Someone else writes the record. */
  const move = () => version++;
  const ordinary = createOrdinaryTarget(world, { commits, etag, move });

  return {
    commits,
    etag,
    move,
    async fetch(url, init) {
      const timeout = new Promise((_, reject) => init.signal.addEventListener("abort", reject));
      // The profile forbids a sender to repeat a request. Behind the gateway it may happen.
      const arrive = () => (init.method === "PUT" ? ordinary(init) : gateway(url, init));
      const sent = network.send("sender>gateway", arrive, { mayRepeat: false });
      const { status, body } = await Promise.race([sent, timeout]);
      return new Response(body, { status });
    },
  };
}
