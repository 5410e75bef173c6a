import { join } from "node:path";
import { Stillholds } from "#client/stillholds.ts";
import { openDataFolder } from "../commands/serve/data-folder.ts";
import { startService, untilStopped } from "../commands/serve/service.ts";
import { print } from "../io/output.ts";
import { approvalStory } from "./approval-story.ts";
import { fencingStory } from "./fencing-story.ts";
import { gateStory } from "./gate-story.ts";
import { Narrator } from "./narrator.ts";
import { proxyStory } from "./proxy-story.ts";
import { sourcesStory } from "./sources-story.ts";

const STORIES = {
  gate: [approvalStory, gateStory, fencingStory, sourcesStory],
  proxy: [proxyStory],
};

/** Tells each story to a real service over HTTP. False if any answer was not the expected one. */
export async function runStories(
  name: keyof typeof STORIES,
  folder: string,
  key: string,
  keep: boolean,
): Promise<boolean> {
  const data = openDataFolder(join(folder, "data"));
  const service = await startService({
    port: 0,
    data,
    provenance: "temporary",
    adminKey: key,
    allowPrivateUrls: true,
    cronEveryMs: 1000,
  });
  const narrator = new Narrator();
  try {
    print([
      `The Worker, its Durable Objects and D1 are running on local workerd at ${service.url}`,
    ]);
    const stage = { stillholds: new Stillholds({ url: service.url, key }), folder, narrator };
    for (const story of STORIES[name]) {
      await story(stage).catch((error) =>
        narrator.show("error", String(error), "an error", "an answer"),
      );
    }
    const { surprises } = narrator;
    print([
      "",
      surprises === 0
        ? "Every answer was the expected one."
        : `Answers not as expected: ${surprises}.`,
    ]);
    if (keep) {
      const stopped = untilStopped(service);
      print([
        "",
        `The console is at ${service.url}/console/ until you press Ctrl-C. Sign in with the key.`,
        "",
      ]);
      print([`  export STILLHOLDS_URL=${service.url}`, `  export STILLHOLDS_KEY=${key}`]);
      await stopped;
    }
    return surprises === 0;
  } finally {
    await service.stop();
  }
}
