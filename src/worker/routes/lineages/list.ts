import { directoryQuery, lineagePage } from "#core/schemas/lineage.ts";
import { listDirectory } from "../../audit/directory.ts";
import { route } from "../../http/route.ts";

export const listLineagesRoute = route({
  id: "listLineages",
  method: "get",
  path: "/v1/lineages",
  summary: "List lineages, faulted ones first",
  access: "read",
  query: directoryQuery,
  answer: lineagePage,
  async handle({ env, caller, query }) {
    const { rows, next } = await listDirectory(env.DB, "lineage", caller, query);
    return { lineages: rows.map((row) => ({ name: row.name, ...JSON.parse(row.summary) })), next };
  },
});
