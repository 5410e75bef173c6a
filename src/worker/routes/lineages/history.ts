import * as field from "#core/schemas/fields.ts";
import { historyPage } from "#core/schemas/history.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { historyPageOf } from "#platform/history/store.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getHistoryRoute = route({
  id: "getHistory",
  method: "get",
  path: `${L}/history`,
  summary: "Read a lineage's history from D1",
  access: "read",
  params: lineageParams,
  query: field.pageQuery,
  answer: historyPage,
  async handle(call) {
    await lineageOf(call)("flush", {});
    return historyPageOf(
      d1History(call.env.DB),
      { kind: "lineage", name: call.params.lineage },
      call.query,
    );
  },
});
