import { directoryQuery } from "#core/schemas/lineage.ts";
import { sourcePage } from "#core/schemas/source.ts";
import { listDirectory } from "../../audit/directory.ts";
import { route } from "../../http/route.ts";

export const listSourcesRoute = route({
  id: "listSources",
  method: "get",
  path: "/v1/sources",
  summary: "List sources, those with suspect facts first",
  access: "read",
  query: directoryQuery,
  answer: sourcePage,
  async handle({ env, caller, query }) {
    const { rows, next } = await listDirectory(env.DB, "source", caller, query);
    return { sources: rows.map(({ name, summary }) => ({ name, ...JSON.parse(summary) })), next };
  },
});
