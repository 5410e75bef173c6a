import { existsSync } from "node:fs";
import { join } from "node:path";
import { ZepClient } from "@getzep/zep-cloud";
import { Letta } from "@letta-ai/letta-client";
import { letta, mem0, zep } from "stillholds/memory";
import { onTestFinished, vi } from "vitest";
import { root, tempFolder } from "#test/support/cli.ts";
import { lacks } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";

/** Less than the providers ask for, as a server may give. */
const PAGE = 2;
const mem0Folder = join(root, "test/clients/mem0");

export const lacksMem0 = lacks(
  existsSync(join(mem0Folder, "node_modules/mem0ai")),
  "Mem0's client (npm ci --prefix test/clients/mem0)",
);

const json = (body, headers = {}) => ({
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(body),
});

async function standIn(answer) {
  const origin = await startOrigin({ "*": (request) => answer(request) ?? { status: 404 } });
  onTestFinished(() => origin.close());
  return origin;
}

const one = (items, path, prefix, idOf) => {
  const item = items.find((each) => path === prefix(idOf(each)));
  return item && json(item);
};

/** Each starts a loopback stand-in that serves `rows` ({ id, text }), and the official client on it. */
export const stores = {
  async mem0(rows) {
    const origin = await standIn(({ path, query, body }) => {
      const items = rows.map(({ id, text }) => ({ id, memory: text, user_id: "dev" }));
      if (path === "/v1/ping/") return json({ status: "ok" });
      if (path === "/v3/memories/search/") return json({ results: items });
      if (path === "/v3/memories/" && JSON.parse(body).filters.user_id === "dev") {
        const end = Number(query.get("page")) * PAGE;
        const next = end < items.length ? `${origin.url}/more` : null;
        return json({ count: items.length, next, results: items.slice(end - PAGE, end) });
      }
      return one(
        items,
        path,
        (id) => `/v1/memories/${id}/`,
        ({ id }) => id,
      );
    });
    vi.stubEnv("MEM0_DIR", tempFolder());
    const { MemoryClient } = await import(join(mem0Folder, "index.mjs"));
    const client = new MemoryClient({ apiKey: "test", host: origin.url });
    const filters = { user_id: "dev" };
    return {
      provider: mem0(client, { filters }),
      search: async () => (await client.search("auth", { filters })).results,
    };
  },

  async zep(rows, graph = { userId: "dev" }) {
    const listing = graph.userId ? "/graph/edge/user/dev" : "/graph/edge/graph/team";
    const origin = await standIn(({ path, body }) => {
      const items = rows.map(({ id, text, ...more }) => ({
        uuid: id,
        fact: text,
        name: "RELATES_TO",
        created_at: "2026-01-01T00:00:00Z",
        source_node_uuid: "a",
        target_node_uuid: "b",
        ...more,
      }));
      if (path === "/graph/search") return json({ edges: items.length > 0 ? items : undefined });
      if (path === listing) {
        const end = Number(JSON.parse(body).cursor?.slice("at-".length) ?? 0) + PAGE;
        const headers = end < items.length ? { "Zep-Next-Cursor": `at-${end}` } : {};
        return json(items.slice(end - PAGE, end), headers);
      }
      return one(
        items,
        path,
        (id) => `/graph/edge/${id}`,
        ({ uuid }) => uuid,
      );
    });
    const client = new ZepClient({ apiKey: "test", baseUrl: origin.url });
    return {
      provider: zep(client, graph),
      search: async () => (await client.graph.search({ ...graph, query: "auth" })).edges,
    };
  },

  async letta(rows, { ignoresCursor = false } = {}) {
    const origin = await standIn(({ path, query }) => {
      const items = rows.map((row) => ({ ...row, embedding: null, embedding_config: null }));
      if (path === "/v1/agents/agent-1/archival-memory/search") {
        const results = rows.map(({ id, text }) => ({ id, content: text, timestamp: "today" }));
        return json({ count: results.length, results });
      }
      if (path === "/v1/passages/search") return json(items.map((passage) => ({ passage })));
      if (path !== "/v1/agents/agent-1/archival-memory") return undefined;
      const start = ignoresCursor ? 0 : rows.findIndex(({ id }) => id === query.get("after")) + 1;
      return json(items.slice(start, start + PAGE));
    });
    const client = new Letta({ apiKey: "test", baseURL: origin.url });
    return {
      provider: letta(client, { agentId: "agent-1" }),
      search: async () =>
        (await client.agents.passages.search("agent-1", { query: "auth" })).results,
      searchAcrossAgents: () => client.passages.search({ query: "auth" }),
    };
  },
};
