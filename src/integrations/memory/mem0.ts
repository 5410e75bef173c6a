import { type MemoryProvider, PAGE_ITEMS, paged } from "./provider.ts";

type Filters = Record<string, unknown>;

interface Mem0Memory {
  id: string;
  memory?: string | undefined;
  data?: { memory: string } | null | undefined;
}

/** The part of `MemoryClient` from `mem0ai` that is used. */
interface Mem0Client {
  get(id: string): Promise<Mem0Memory>;
  getAll(options: {
    filters: Filters;
    page: number;
    pageSize: number;
  }): Promise<{ results: Mem0Memory[]; next: string | null }>;
}

/**
 * Memories on Mem0's platform. `filters` says which ones an audit lists.
 *
 * @example mem0(new MemoryClient({ apiKey }), { filters: { user_id: "dev" } })
 */
export function mem0(
  client: Mem0Client,
  { filters }: { filters: Filters },
): MemoryProvider<Mem0Memory> {
  return {
    name: "mem0",
    read: ({ id, memory, data }) => ({ id, text: memory ?? data?.memory }),
    get: (id) => client.get(id),
    pages: () =>
      paged(async (page: number = 1) => {
        const { results, next } = await client.getAll({ filters, page, pageSize: PAGE_ITEMS });
        return { items: results, next: next ? page + 1 : undefined };
      }),
  };
}
