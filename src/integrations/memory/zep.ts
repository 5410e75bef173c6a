import { type MemoryProvider, PAGE_ITEMS, paged } from "./provider.ts";

interface ZepEdge {
  uuid: string;
  fact: string;
  invalidAt?: string | undefined;
  expiredAt?: string | undefined;
}

type ListEdges = (
  id: string,
  request: { limit: number; cursor?: string },
) => {
  withRawResponse(): Promise<{
    data: ZepEdge[];
    rawResponse: { headers: { get(name: string): string | null } };
  }>;
};

/** The part of `ZepClient` from `@getzep/zep-cloud` that is used. */
interface ZepClient {
  graph: {
    edge: { get(uuid: string): Promise<ZepEdge>; getByUserId: ListEdges; getByGraphId: ListEdges };
  };
}

/** Zep keeps a fact that it has seen contradicted, and its searches return it. */
function endOf({ invalidAt, expiredAt }: ZepEdge): string | undefined {
  const at = invalidAt || expiredAt;
  return at && !(Date.parse(at) > Date.now()) ? `Zep says that it ended at ${at}` : undefined;
}

/**
 * The facts (edges) of one user's graph in Zep, or of a named graph.
 *
 * @example zep(new ZepClient({ apiKey }), { userId: "dev" })
 */
export function zep(
  client: ZepClient,
  graph: { userId: string } | { graphId: string },
): MemoryProvider<ZepEdge> {
  const { edge } = client.graph;
  return {
    name: "zep",
    read: (item) => ({ id: item.uuid, text: item.fact, ended: endOf(item) }),
    get: (uuid) => edge.get(uuid),
    pages: () =>
      paged(async (cursor: string | undefined) => {
        const request = { limit: PAGE_ITEMS, cursor };
        const listing =
          "userId" in graph
            ? edge.getByUserId(graph.userId, request)
            : edge.getByGraphId(graph.graphId, request);
        const { data, rawResponse } = await listing.withRawResponse();
        return { items: data, next: rawResponse.headers.get("zep-next-cursor") || undefined };
      }),
  };
}
