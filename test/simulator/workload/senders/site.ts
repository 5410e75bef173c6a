import { fetchFrom } from "../../world/senders/courier.ts";
import { createSite, PAGE_URL } from "../../world/senders/site.ts";

export const POLLING = { everyMs: 2000, maxAgeMs: 5000 };
const LONGEST_TROUBLE_MS = 4000;

const WATCHES = [
  { predicate: "url_etag" },
  { predicate: "url_content", selector: "#terms" },
  { predicate: "url_content", pointer: "/terms", keepValue: true },
];

/** The owner of a web page, who tells nobody when it changes. */
export function siteSender({ client, truth }) {
  const { random, world } = client;
  const watch = random.pick(WATCHES);
  const json = watch.keepValue === true;
  const stub = !json && random.chance(0.4);
  const site = createSite({ json, stub });
  world.outside = fetchFrom(world, site.serve);
  if (stub) world.count("sender: refresh stub");
  let editions = 0;
  function edit(edition) {
    site.edition = edition;
    truth.happen({ content: edition });
  }
  edit(0);

  const trouble = (kind) => async () => {
    site.trouble = kind;
    await world.scheduler.sleep(random.between(1, LONGEST_TROUBLE_MS));
    if (random.chance(0.2)) edit(++editions);
    site.trouble = undefined;
  };
  return {
    keys: ["content"],
    config: { kind: "url", url: PAGE_URL, ...watch, ...POLLING },
    polled: true,
    usual: [() => random.chance(0.4) && edit(++editions), () => world.scheduler.sleep(1500)],
    odd: {
      "sign-in page": trouble("sign-in"),
      outage: trouble("outage"),
      async "page gone"() {
        const before = site.edition;
        edit(null);
        await world.scheduler.sleep(random.between(1, LONGEST_TROUBLE_MS));
        edit(before);
      },
    },
    /** Without the value, an agent knows only that it rests on the page as it lately was. */
    reading: (key) => ({
      input: { keys: [key] },
      saw: ({ value }) => (value === undefined ? {} : { content: value }),
    }),
    lastWord() {},
  };
}
