import { hexToBytes } from "@noble/hashes/utils.js";
import { eq } from "drizzle-orm";
import type { Caller } from "#core/access.ts";
import { requestIdOf } from "#core/idempotency-key.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import {
  type FailingEndpoint,
  SERVICE_TOPICS,
  type ServiceEndpoint,
  type ServiceEndpointInput,
} from "#core/schemas/notification.ts";
import { allowsPrivateUrls, type Env } from "#platform/env.ts";
import { requireCallable } from "#platform/outbound.ts";
import { randomHex } from "#platform/random.ts";
import { d1ServiceEndpoints, type ServiceEndpointRow } from "#platform/service-endpoints.ts";
import { serviceEndpoints as table } from "#platform/tables/endpoints.ts";
import { madeEarlier, rotated, SECRET_BYTES, webhookSecret } from "#shared/signatures.ts";
import { changeService } from "./audit/service-history.ts";
import type { Call } from "./http/route.ts";

function view(row: ServiceEndpointRow): ServiceEndpoint {
  const { name, url, topics, prefixes, format, disabled, failure } = row;
  const optional = { prefixes: prefixes ?? undefined, failure: failure ?? undefined };
  return { name, url, on: topics, format, disabled, ...optional };
}

export async function listServiceEndpoints(env: Env): Promise<ServiceEndpoint[]> {
  return (await d1ServiceEndpoints(env).list()).map(view);
}

/** Only a key with no prefixes is told, since these endpoints are not any one team's. */
export async function failingServiceEndpoints(
  env: Env,
  caller: Caller,
): Promise<FailingEndpoint[] | undefined> {
  if (caller.prefixes) return undefined;
  const rows = await d1ServiceEndpoints(env).list();
  const failing = rows.flatMap(({ name, url, disabled, failure }) =>
    failure && (disabled || Date.now() - Date.parse(failure.since) >= SERVICE_LIMITS.failingMs)
      ? { name, host: new URL(url).host, disabled, ...failure, givenUp: failure.givenUp ?? 0 }
      : [],
  );
  return failing.length > 0 ? failing : undefined;
}

export function putServiceEndpoint(
  { env, caller, request, idempotencyKey }: Call<unknown, unknown, unknown>,
  name: string,
  {
    url,
    on = [...SERVICE_TOPICS],
    prefixes,
    format = "webhook",
    rotateSecret,
  }: ServiceEndpointInput,
): Promise<{ endpoint: ServiceEndpoint; secret: string | undefined }> {
  requireCallable(url, { allowPrivate: allowsPrivateUrls(env) });
  const publicUrl = env.STILLHOLDS_PUBLIC_URL?.trim();
  if (publicUrl && !/^https?:\/\/[^\s?#|]+$/.test(publicUrl)) {
    throw new Refusal(
      "not_configured",
      "The setting STILLHOLDS_PUBLIC_URL must be an address such as https://stillholds.example.",
    );
  }
  return changeService(env, caller, async (db, { at }) => {
    const before = await db.select().from(table).where(eq(table.name, name)).get();
    if (!before && (await db.$count(table)) >= SERVICE_LIMITS.endpoints)
      throw invalidField("name", `would pass the limit of ${SERVICE_LIMITS.endpoints} endpoints`);
    const madeFor = requestIdOf(caller.id, idempotencyKey);
    const earlier = before && madeEarlier(before.secrets, madeFor);
    const secret =
      !before || (rotateSecret && !earlier)
        ? webhookSecret(hexToBytes(randomHex(SECRET_BYTES)))
        : undefined;
    const row = {
      name,
      url,
      topics: on,
      prefixes: prefixes ?? null,
      format,
      secrets: rotated(before?.secrets ?? [], secret, at, madeFor),
      serviceUrl: new URL(request.url).origin,
      disabled: false,
      failure: null,
    };
    const write = db.insert(table).values(row).onConflictDoUpdate({ target: table.name, set: row });
    // The path of a receiver's URL is often its secret.
    const data = { name, origin: new URL(url).origin, on, prefixes, format };
    return {
      answer: { endpoint: view(row), secret: secret ?? earlier?.secret },
      change: { type: "endpoint.set", data, write },
    };
  });
}

export function removeServiceEndpoint(env: Env, caller: Caller, name: string): Promise<boolean> {
  return changeService(env, caller, async (db) => {
    const named = eq(table.name, name);
    if ((await db.$count(table, named)) === 0) return { answer: false };
    const write = db.delete(table).where(named);
    return { answer: true, change: { type: "endpoint.removed", data: { name }, write } };
  });
}
