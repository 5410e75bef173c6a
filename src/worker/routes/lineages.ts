import * as z from "zod";
import { requireVisible } from "#core/access.ts";
import {
  backupPage,
  backupQuery,
  lineageRestoreAnswer,
  lineageRestoreInput,
} from "#core/schemas/backup.ts";
import * as field from "#core/schemas/fields.ts";
import { historyPage } from "#core/schemas/history.ts";
import {
  integrityInput,
  integrityReport,
  lineagePage,
  lineageQuery,
  lineageStatus,
  recovery,
  settings,
} from "#core/schemas/lineage.ts";
import { flush, historyPageOf } from "../audit/history.ts";
import { listLineages } from "../health/directory.ts";
import { LINEAGE, lineageOf, lineageParams } from "../http/lineage-path.ts";
import { json } from "../http/respond.ts";
import { type Route, route } from "../http/route.ts";

export const lineageRoutes: Route[] = [
  route({
    id: "listLineages",
    method: "get",
    path: "/v1/lineages",
    summary: "List lineages, faulted ones first",
    access: "read",
    query: lineageQuery,
    answer: lineagePage,
    handle: ({ env, caller, query }) => listLineages(env, caller, query),
  }),

  route({
    id: "getLineage",
    method: "get",
    path: LINEAGE,
    summary: "Read a lineage's health and settings",
    access: "read",
    params: lineageParams,
    answer: z.object({ lineage: lineageStatus }),
    handle: async (call) => ({ lineage: await lineageOf(call)("status", {}) }),
  }),

  route({
    id: "getSettings",
    method: "get",
    path: `${LINEAGE}/settings`,
    summary: "Read a lineage's settings",
    access: "read",
    params: lineageParams,
    answer: settings,
    handle: async (call) => (await lineageOf(call)("status", {})).settings,
  }),

  route({
    id: "putSettings",
    method: "put",
    path: `${LINEAGE}/settings`,
    summary: "Change a lineage's settings",
    access: "admin",
    params: lineageParams,
    body: settings.partial(),
    answer: settings,
    handle: (call) => lineageOf(call)("putSettings", call.body),
  }),

  route({
    id: "recover",
    method: "post",
    path: `${LINEAGE}/recover`,
    summary: "Recompute a faulted lineage and start a new epoch",
    access: "admin",
    params: lineageParams,
    body: field.empty,
    answer: recovery,
    accepted: "Recovery goes on by itself. Call again to see it end.",
    async handle(call) {
      const answer = await lineageOf(call)("recover", {});
      return json(answer, answer.done ? 200 : 202);
    },
  }),

  route({
    id: "checkIntegrity",
    method: "post",
    path: `${LINEAGE}/integrity`,
    summary: "Check the store, the statuses and the hash chain",
    access: "admin",
    params: lineageParams,
    body: integrityInput,
    answer: integrityReport,
    accepted: "Sound so far. Send `next` as `after` to go on.",
    async handle(call) {
      const report = await lineageOf(call)("checkIntegrity", call.body);
      return json(report, report.next ? 202 : 200);
    },
  }),

  route({
    id: "getHistory",
    method: "get",
    path: `${LINEAGE}/history`,
    summary: "Read a lineage's history from D1",
    access: "read",
    params: lineageParams,
    query: field.pageQuery,
    answer: historyPage,
    async handle(call) {
      await lineageOf(call)("flush", {});
      return historyPageOf(call.env, { kind: "lineage", name: call.params.lineage }, call.query);
    },
  }),

  route({
    id: "exportLineage",
    method: "get",
    path: `${LINEAGE}/export`,
    summary: "Read one page of a lineage's export",
    access: "admin",
    params: lineageParams,
    query: backupQuery,
    answer: backupPage,
    handle: (call) => lineageOf(call)("exportPage", call.query),
  }),

  route({
    id: "restoreLineage",
    method: "post",
    path: `${LINEAGE}/restore`,
    summary: "Replace a lineage with an export, page by page, and leave it faulted",
    access: "admin",
    params: lineageParams,
    body: lineageRestoreInput,
    answer: lineageRestoreAnswer,
    accepted: "The page is kept. Send the next.",
    async handle(call) {
      // A copy shows a source's fact to the lineage's readers, as a pin does.
      for (const record of call.body.page.records)
        if ("source" in record && record.source !== "") requireVisible(call.caller, record.source);
      await flush(call.env, call.params.lineage);
      const isNarrow = call.body.page.records.some(
        (record) =>
          record.type === "pin" || ("facts" in record && record.facts.some((edge) => edge.pins)),
      );
      const answer = await lineageOf(call)(
        "restorePage",
        call.body,
        isNarrow ? "narrow" : undefined,
      );
      return json(answer, answer.restored ? 200 : 202);
    },
  }),

  route({
    id: "deleteLineage",
    method: "delete",
    path: LINEAGE,
    summary: "Delete a lineage. Its history and its used onceKeys stay",
    access: "admin",
    params: lineageParams,
    answer: z.object({ deleted: z.literal(true) }),
    async handle(call) {
      const answer = await lineageOf(call)("remove", {});
      // Shipping the deletion to D1 takes the lineage off the list of lineages.
      await flush(call.env, call.params.lineage);
      return answer;
    },
  }),
];
