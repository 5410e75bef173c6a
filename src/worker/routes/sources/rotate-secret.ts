import { rotateAnswer, rotateInput } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const rotateSourceSecretRoute = route({
  id: "rotateSourceSecret",
  method: "post",
  path: `${S}/rotate-secret`,
  summary: "Replace the webhook secret, with an overlap",
  access: "admin",
  params: sourceParams,
  body: rotateInput,
  answer: rotateAnswer,
  handle: (call) => sourceOf(call)("rotateSecret", call.body),
});
