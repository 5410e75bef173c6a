import * as z from "zod";
import { deriveStatement, receipt, WITHHELD } from "#core/fencing/receipt.ts";
import { signReceipt } from "#core/fencing/signature.ts";
import { Refusal } from "#core/problem.ts";
import { readAttempt } from "../../fencing/attempts.ts";
import { route } from "../../http/route.ts";
import { ATTEMPT, attemptParams, portsOf } from "./shared.ts";

export const getReceiptRoute = route({
  id: "getReceipt",
  method: "get",
  path: `${ATTEMPT}/receipt`,
  summary: "Get an attempt's signed receipt",
  access: "read",
  params: attemptParams,
  answer: z.object({ receipt }),
  async handle(call) {
    const ports = portsOf(call);
    const statement = deriveStatement(await readAttempt(ports, call.params.attemptId));
    if (typeof statement === "string")
      throw new Refusal("no_receipt", WITHHELD[statement], { reason: statement });
    return { receipt: await signReceipt(statement, await ports.signingKey()) };
  },
});
