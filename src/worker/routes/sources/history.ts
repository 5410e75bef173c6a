import * as field from "#core/schemas/fields.ts";
import { historyPage } from "#core/schemas/history.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { historyPageOf } from "#platform/history/store.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const getSourceHistoryRoute = route({
  id: "getSourceHistory",
  method: "get",
  path: `${S}/history`,
  summary: "Read a source's history from D1",
  access: "read",
  params: sourceParams,
  query: field.pageQuery,
  answer: historyPage,
  async handle(call) {
    const { env, params, query } = call;
    await sourceOf(call)("flush", {});
    return historyPageOf(d1History(env.DB), { kind: "source", name: params.source }, query);
  },
});
