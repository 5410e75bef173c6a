import * as z from "zod";
import type { SourceCalls } from "#core/calls/source.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { Refusal, type Result, unwrap } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { historyPage } from "#core/schemas/history.ts";
import { directoryQuery } from "#core/schemas/lineage.ts";
import { observationInput, observationPage } from "#core/schemas/observation.ts";
import {
  putAnswer,
  readAnswer,
  readInput,
  refreshAnswer,
  refreshInput,
  restoreInput,
  rotateAnswer,
  rotateInput,
  type Settlement,
  settleInput,
  settlement,
  sourceExport,
  sourceInput,
  sourceObserveAnswer,
  sourcePage,
  sourceStatus,
  type WebhookAnswer,
  webhookAnswer,
} from "#core/schemas/source.ts";
import { logError } from "#platform/log.ts";
import { spentQuota } from "#platform/quota.ts";
import { callsTo, stubOf } from "#platform/rpc.ts";
import { PROVIDER_HEADERS } from "#shared/providers/index.ts";
import { historyPageOf } from "../audit/history.ts";
import { listDirectory } from "../health/directory.ts";
import { json } from "../http/respond.ts";
import { type Call, type Route, route } from "../http/route.ts";
import { observationOf } from "./observations.ts";

const SOURCE = "/v1/sources/{source}";
const sourceParams = z.strictObject({ source: field.name });
const UNSETTLED =
  "The change is stored, but a lineage may still allow the old fact until it settles.";

function sourceOf({ env, params, caller }: Call<{ source: string }, unknown, unknown>) {
  return callsTo<SourceCalls>(env, "source", params.source, caller);
}

function bySettlement(answer: Settlement): Response {
  return json(answer, answer.settled ? 200 : 202);
}

export const sourceRoutes: Route[] = [
  route({
    id: "listSources",
    method: "get",
    path: "/v1/sources",
    summary: "List sources, those in trouble first",
    access: "read",
    query: directoryQuery,
    answer: sourcePage,
    async handle({ env, caller, query }) {
      const { rows, next } = await listDirectory(env, "source", caller, query);
      return { sources: rows, next };
    },
  }),

  route({
    id: "putSource",
    method: "put",
    path: SOURCE,
    summary: "Add a source, or change its settings",
    access: "admin",
    params: sourceParams,
    idempotent: true,
    body: sourceInput,
    answer: putAnswer,
    accepted: UNSETTLED,
    handle: async (call) =>
      bySettlement(
        await sourceOf(call)("put", { ...call.body, idempotencyKey: call.idempotencyKey }),
      ),
  }),

  route({
    id: "getSource",
    method: "get",
    path: SOURCE,
    summary: "Show a source's settings and health",
    access: "read",
    params: sourceParams,
    answer: z.object({ source: sourceStatus }),
    handle: (call) => sourceOf(call)("status", {}),
  }),

  route({
    id: "deleteSource",
    method: "delete",
    path: SOURCE,
    summary: "Delete a source and revoke its facts",
    access: "admin",
    params: sourceParams,
    answer: settlement,
    accepted: UNSETTLED,
    handle: async (call) => bySettlement(await sourceOf(call)("remove", {})),
  }),

  route({
    id: "observeSource",
    method: "post",
    path: `${SOURCE}/observations`,
    summary: "Record what a shared fact is now",
    access: "observe",
    params: sourceParams,
    idempotent: true,
    body: observationInput,
    answer: sourceObserveAnswer,
    accepted: UNSETTLED,
    handle: async (call) => bySettlement(await sourceOf(call)("observe", observationOf(call))),
  }),

  route({
    id: "listSourceObservations",
    method: "get",
    path: `${SOURCE}/observations`,
    summary: "List a source's facts, without their values",
    access: "read",
    params: sourceParams,
    query: field.pageQuery,
    answer: observationPage,
    handle: (call) => sourceOf(call)("listObservations", call.query),
  }),

  route({
    id: "readSource",
    method: "post",
    path: `${SOURCE}/read`,
    summary: "Read shared facts, to pin them",
    access: "read",
    params: sourceParams,
    body: readInput,
    answer: readAnswer,
    handle: (call) => sourceOf(call)("read", call.body),
  }),

  route({
    id: "refreshSource",
    method: "post",
    path: `${SOURCE}/refresh`,
    summary: "Check a page or a repository now",
    access: "observe",
    params: sourceParams,
    body: refreshInput,
    answer: refreshAnswer,
    accepted: UNSETTLED,
    handle: async (call) => bySettlement(await sourceOf(call)("refresh", call.body)),
  }),

  route({
    id: "settleSource",
    method: "post",
    path: `${SOURCE}/settle`,
    summary: "Ask whether a change has settled, and try its holders again",
    access: "observe",
    params: sourceParams,
    body: settleInput,
    answer: settlement,
    accepted: UNSETTLED,
    handle: async (call) => bySettlement(await sourceOf(call)("settle", call.body)),
  }),

  route({
    id: "rotateSourceSecret",
    method: "post",
    path: `${SOURCE}/rotate-secret`,
    summary: "Replace the webhook secret, with an overlap",
    access: "admin",
    params: sourceParams,
    idempotent: true,
    body: rotateInput,
    answer: rotateAnswer,
    handle: (call) =>
      sourceOf(call)("rotateSecret", { ...call.body, idempotencyKey: call.idempotencyKey }),
  }),

  route({
    id: "exportSource",
    method: "get",
    path: `${SOURCE}/export`,
    summary: "Export a source's settings and facts, a page at a time",
    access: "admin",
    params: sourceParams,
    query: field.pageQuery,
    answer: sourceExport,
    handle: (call) => sourceOf(call)("export", call.query),
  }),

  route({
    id: "restoreSource",
    method: "post",
    path: `${SOURCE}/restore`,
    summary: "Restore a source as a new incarnation",
    access: "admin",
    params: sourceParams,
    body: restoreInput,
    answer: putAnswer,
    accepted: UNSETTLED,
    handle: async (call) => bySettlement(await sourceOf(call)("restore", call.body)),
  }),

  route({
    id: "getSourceHistory",
    method: "get",
    path: `${SOURCE}/history`,
    summary: "Read a source's history from D1",
    access: "read",
    params: sourceParams,
    query: field.pageQuery,
    answer: historyPage,
    async handle(call) {
      const { env, params, query } = call;
      await sourceOf(call)("flush", {});
      return historyPageOf(env, { kind: "source", name: params.source }, query);
    },
  }),

  route({
    id: "receiveWebhook",
    method: "post",
    path: "/v1/webhooks/{source}",
    summary: "Take a signed delivery from the source's sender",
    access: "public",
    params: sourceParams,
    answer: webhookAnswer,
    accepted: UNSETTLED,
    async handle({ env, params: { source }, request }) {
      const limit = SOURCE_LIMITS.deliveryBytes;
      if (Number(request.headers.get("content-length")) > limit) {
        const detail = `The webhook is refused: the body is larger than the limit of ${limit} bytes.`;
        throw new Refusal("body_too_large", detail);
      }
      const headers = [...request.headers].filter(([name]) => PROVIDER_HEADERS.has(name));
      let result: Result<WebhookAnswer>;
      try {
        const stub = stubOf(env, "source", source);
        const answer = await stub.fetch(`https://source/${source}`, {
          method: "POST",
          headers,
          body: request.body,
        });
        result = await answer.json();
      } catch (error) {
        logError("object_unreachable", error, { name: source, call: "webhook" });
        throw (
          spentQuota(error, source) ??
          new Refusal("unavailable", `${source} did not answer. Send the webhook again.`)
        );
      }
      return bySettlement(unwrap(result));
    },
  }),
];
