import { Refusal, type Result, unwrap } from "#core/problem.ts";
import { type WebhookAnswer, webhookAnswer } from "#core/schemas/source.ts";
import { logError } from "#platform/log.ts";
import { stubOf } from "#platform/rpc.ts";
import { route } from "../../http/route.ts";
import { bySettlement, sourceParams, UNSETTLED } from "./source.ts";

const SENDERS_HEADER = /^(webhook-|svix-|x-hub-|x-github-)/;

export const webhookRoute = route({
  id: "receiveWebhook",
  method: "post",
  path: "/v1/webhooks/{source}",
  summary: "Take a signed delivery from GitHub or a Standard Webhooks sender",
  access: "public",
  params: sourceParams,
  answer: webhookAnswer,
  accepted: UNSETTLED,
  async handle({ env, params: { source }, request }) {
    const headers = [...request.headers].filter(([name]) => SENDERS_HEADER.test(name));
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
      throw new Refusal("unavailable", `${source} did not answer. Send the webhook again.`);
    }
    return bySettlement(unwrap(result));
  },
});
