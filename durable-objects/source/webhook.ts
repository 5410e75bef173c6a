import type { Caller } from "#core/access.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { WebhookAnswer } from "#core/schemas/source.ts";
import { Unreadable } from "#core/schemas/url-pin.ts";
import { liveSecrets } from "#core/source/config.ts";
import { eachChunk } from "#shared/body.ts";
import { githubVerifier, standardVerifier, type Verifier } from "#shared/signatures.ts";
import type { SourceContext, Upload } from "./context.ts";
import { settle } from "./holds/settle.ts";
import { takeGithubEvent } from "./kinds/github/webhook.ts";
import { takeEvent } from "./kinds/push/webhook.ts";

const MISMATCH = "its signature matches no secret of a source with this name";

export async function webhook(
  context: SourceContext,
  input: { upload: number },
  caller: Caller,
): Promise<WebhookAnswer> {
  const upload = context.uploads.get(input.upload);
  if (!upload) throw new Error("The webhook's body is gone.");
  const headers = Object.fromEntries(upload.headers);
  const kind = context.state.config?.kind;
  const secrets = liveSecrets(context.state.secrets, context.now);
  // The headers choose the scheme where there is no source, so that the answer does not tell.
  const github = secrets.length > 0 ? kind === "github" : "x-hub-signature-256" in headers;
  const verifier = github
    ? githubVerifier(secrets, headers)
    : standardVerifier(secrets, headers, context.now);
  if (typeof verifier === "string") throw refuse(context, verifier);
  const body = await receive(upload, verifier, github ? SOURCE_LIMITS.pushBytes : LIMITS.bodyBytes);
  // A body can be slow, and the secrets may have been withdrawn meanwhile.
  const live = liveSecrets(context.state.secrets, context.tick());
  if (!verifier.genuine() || !secrets.every((secret) => live.includes(secret))) {
    throw refuse(context, MISMATCH);
  }

  const outcome = context.transact(caller, () => {
    context.watch({ lastWebhookAt: context.now });
    if (github) return takeGithubEvent(context, headers, body);
    return takeEvent(context, body.whole ? body.text : undefined);
  });
  const settlement = await settle(context);
  if (outcome instanceof Refusal) throw outcome;
  return { ...outcome, ...settlement };
}

/** Passes every byte through the verifier, but keeps no more than `keptBytes` of them. */
async function receive(upload: Upload, verifier: Verifier, keptBytes: number) {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  const body = { text: "", whole: true };
  const decode = (chunk?: Uint8Array) => {
    try {
      body.text += decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      body.text = "";
      left = -1;
    }
  };
  let left = keptBytes;
  try {
    const size = await eachChunk(upload, SOURCE_LIMITS.deliveryBytes, (chunk) => {
      verifier.update(chunk);
      if (left > 0) decode(chunk.subarray(0, left));
      left -= chunk.length;
    });
    body.whole = size <= keptBytes;
    if (left >= 0) decode();
    return body;
  } catch (error) {
    if (error instanceof Unreadable)
      throw new Refusal("body_too_large", `The webhook is refused: ${error.message}.`);
    throw new Refusal("invalid_request", "The webhook's body did not arrive whole. Send it again.");
  }
}

function refuse(context: SourceContext, reason: string): Refusal {
  context.refusedWebhooks++;
  return new Refusal("bad_signature", `The webhook is refused: ${reason}.`);
}
