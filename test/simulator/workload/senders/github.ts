import { fetchFrom, SECRET } from "../../world/senders/courier.ts";
import { createRepository, GITHUB_KEYS } from "../../world/senders/github.ts";
import { AHEAD_MS, arrived, deliver, dispatch, redeliver } from "./post.ts";
import { POLLING } from "./site.ts";

/** GitHub dates pushes in whole seconds. */
const SECOND_MS = 1000;

/** People who push to a branch, and GitHub, which tells of it. Half of the sources have a token. */
export function githubSender(scene) {
  const { client, truth } = scene;
  const { random, world } = client;
  const repository = createRepository(world);
  const polled = random.chance(0.5);
  world.outside = fetchFrom(world, repository.serve);
  world.count(`sender: GitHub ${polled ? "with" : "without"} a token`);
  truth.happen(repository.contentsAt(repository.head));

  function push(how, aheadMs) {
    const body = JSON.stringify(repository.move(how, aheadMs));
    const tells = truth.happen(repository.contentsAt(repository.head));
    return {
      scheme: "github",
      id: client.unique("delivery"),
      body,
      tells,
      key: random.pick(GITHUB_KEYS),
      at: repository.exists() ? repository.head : undefined,
    };
  }
  const usual = () => dispatch(scene, push("commit"));
  // Within one second, a forced push and a lost one can look exactly like another history.
  const apart = (how) => async () => {
    await world.scheduler.sleep(SECOND_MS);
    dispatch(scene, push(how));
    await world.scheduler.sleep(SECOND_MS);
  };

  /** An operator of a polled source states a head, which may be an old one. */
  function stateHead() {
    const old = random.chance(0.5) && random.pick(repository.visited.slice(-3));
    return client.call(scene.source, "refresh", { head: old || repository.head });
  }

  return {
    keys: GITHUB_KEYS,
    config: {
      kind: "github",
      ref: "main",
      repository: repository.name,
      webhookSecret: SECRET,
      ...(polled && { token: "token", ...POLLING }),
    },
    polled,
    usual: [usual, usual, usual, () => redeliver(scene)],
    odd: {
      "forced push": () => apart(random.pick(["reset", "reset", "rewrite"]))(),
      async "deleted branch"() {
        await apart("delete")();
        await apart("reset")();
      },
      burst() {
        for (let count = 0; count < 3; count++) usual();
      },
      async misdated() {
        const message = push("commit", AHEAD_MS);
        scene.isMisdated = true;
        if (await arrived(scene, await deliver(scene, message))) scene.messages.push(message);
      },
      async outage() {
        repository.isDown = !repository.isDown;
        if (!polled || !repository.isDown) return;
        // Nothing tells of this push, so only the maximum age can stop a plan on what it changed.
        push("commit");
        await world.scheduler.sleep(1.5 * POLLING.maxAgeMs);
        if (random.chance(0.5)) await stateHead();
      },
      async "lost commit"() {
        repository.lost.add(repository.head);
        await apart("rewrite")();
        if (polled) await stateHead();
      },
    },
    /** An agent reads its checkout, which is not always up to date. */
    reading(key, wanted) {
      const behind = !repository.exists() || random.chance(0.2);
      const at = wanted || (behind && random.pick(repository.visited.slice(-3))) || repository.head;
      return {
        input: { keys: [key], at },
        saw: () => ({ content: repository.contentsAt(at)[key] }),
      };
    },
    async lastWord() {
      repository.isDown = false;
      if (scene.isMisdated) await world.scheduler.sleep(AHEAD_MS);
      await deliver(scene, push("commit"));
      repository.visited.length = 0;
    },
  };
}
