import { type MemoryProvider, PAGE_ITEMS, paged } from "./provider.ts";

interface Passage {
  id?: string | undefined;
  text: string;
}

/** A passage as a listing gives it, as an agent's search does, and as the search across agents does. */
type LettaItem = Passage | { id: string; content: string } | { passage: Passage };

/** The part of `Letta` from `@letta-ai/letta-client` that is used. */
interface LettaClient {
  agents: {
    passages: {
      list(
        agentId: string,
        query: { after?: string; limit: number; ascending: boolean },
      ): PromiseLike<Passage[]>;
    };
  };
}

/**
 * The archival memory of one Letta agent.
 *
 * @example letta(new Letta({ apiKey }), { agentId })
 */
export function letta(
  client: LettaClient,
  { agentId }: { agentId: string },
): MemoryProvider<LettaItem> {
  const pages = () =>
    paged(async (after: string | undefined) => {
      const query = { after, limit: PAGE_ITEMS, ascending: true };
      const items = await client.agents.passages.list(agentId, query);
      // A server may give fewer than it was asked for, so only an empty page is the end.
      return { items, next: items.at(-1)?.id };
    });
  return {
    name: "letta",
    read(given) {
      const item = "passage" in given ? given.passage : given;
      return { id: item.id, text: "content" in item ? item.content : item.text };
    },
    // Letta has no call that reads one passage.
    async get(id) {
      for await (const page of pages()) {
        const found = page.find((passage) => passage.id === id);
        if (found) return found;
      }
      return undefined;
    },
    pages,
  };
}
