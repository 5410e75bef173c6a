// Compiled and never run: the providers must fit the official clients' own types.
import type { Zep, ZepClient } from "@getzep/zep-cloud";
import type { Letta } from "@letta-ai/letta-client";
import type { Memory, MemoryClient } from "mem0ai";
import { letta, MemoryFilter, mem0, zep } from "stillholds/memory";

export async function fromMem0(client: MemoryClient): Promise<Memory[]> {
  const memories = new MemoryFilter(mem0(client, { filters: { user_id: "dev" } }));
  const found = await client.search("auth");
  // @ts-expect-error The answer is not the list in it.
  await memories.filter(found);
  return (await memories.filter(found.results)).kept;
}

export async function fromZep(client: ZepClient): Promise<Zep.EntityEdge[]> {
  const memories = new MemoryFilter(zep(client, { userId: "dev" }));
  return (await memories.filter((await client.graph.search({ query: "auth" })).edges)).kept;
}

export async function fromLetta(client: Letta): Promise<(string | number)[]> {
  const memories = new MemoryFilter(letta(client, { agentId: "agent-1" }));
  const { results } = await client.agents.passages.search("agent-1", { query: "auth" });
  const own = await memories.filter(results);
  const shared = await memories.filter(await client.passages.search({ query: "auth" }));
  return [...own.kept.map((item) => item.timestamp), ...shared.kept.map((item) => item.score)];
}
