import { readAnswer, readInput } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const readSourceRoute = route({
  id: "readSource",
  method: "post",
  path: `${S}/read`,
  summary: "Read shared facts, to pin them",
  access: "read",
  params: sourceParams,
  body: readInput,
  answer: readAnswer,
  handle: (call) => sourceOf(call)("read", call.body),
});
