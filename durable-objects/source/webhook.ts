import type { Caller } from "#core/access.ts";
import { SERVICE_LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { WebhookAnswer } from "#core/schemas/source.ts";
import { Unreadable } from "#core/unreadable.ts";
import { eachChunk } from "#shared/body.ts";
import { providerOfHeaders } from "#shared/providers/index.ts";
import { liveSecrets, type Verifier } from "#shared/signatures.ts";
import type { SourceContext, Upload } from "./context.ts";
import { settle } from "./holds/settle.ts";
import { kindOf, providerOf } from "./kinds/index.ts";

const MISMATCH = "its signature matches no secret of a source with this name";

export async function webhook(
  context: SourceContext,
  input: { upload: number },
  caller: Caller,
): Promise<WebhookAnswer> {
  const upload = context.uploads.get(input.upload);
  if (!upload) throw new Error("The webhook's body is gone.");
  const headers = Object.fromEntries(upload.headers);
  const secrets = liveSecrets(context.state.secrets.webhook, context.now);
  const { config } = context.state;
  const scheme = config ? kindOf(config).webhooks : undefined;
  // Where no source takes webhooks, the headers choose, so that the refusal does not give that away.
  const provider = providerOf(config) ?? providerOfHeaders(headers);
  const verifier = provider.verifier(secrets, headers, context.now);
  if (typeof verifier === "string") throw refuse(context, verifier);
  const body = await receive(upload, verifier, scheme?.keptBytes ?? 0);
  // A body can be slow, and the secrets or the kind may have changed meanwhile.
  const live = liveSecrets(context.state.secrets.webhook, context.tick());
  const unchanged =
    config?.kind === context.state.config?.kind &&
    provider === providerOf(context.state.config) &&
    secrets.every((secret) => live.includes(secret));
  if (!verifier.genuine() || !scheme || !unchanged) throw refuse(context, MISMATCH);

  const outcome = context.transact(caller, () => {
    context.watch({ lastWebhookAt: context.now });
    return scheme.take(context, { headers, ...body }, context.config);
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
  const { deliveryBytes } = SOURCE_LIMITS;
  let size = 0;
  try {
    // A body past the limit is read on, unverified, so that its connection stays usable.
    await eachChunk(upload, SERVICE_LIMITS.droppedBodyBytes, (chunk) => {
      size += chunk.length;
      if (size > deliveryBytes) return;
      verifier.update(chunk);
      if (left > 0) decode(chunk.subarray(0, left));
      left -= chunk.length;
    });
  } catch (error) {
    if (!(error instanceof Unreadable))
      throw new Refusal(
        "invalid_request",
        "The webhook's body did not arrive whole. Send it again.",
      );
    size = Infinity;
  }
  if (size > deliveryBytes) {
    const detail = `The webhook is refused: the body is larger than the limit of ${deliveryBytes} bytes.`;
    throw new Refusal("body_too_large", detail);
  }
  body.whole = size <= keptBytes;
  if (left >= 0) decode();
  return body;
}

function refuse(context: SourceContext, reason: string): Refusal {
  context.refusedWebhooks++;
  return new Refusal("bad_signature", `The webhook is refused: ${reason}.`);
}
