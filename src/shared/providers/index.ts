import { usesTopic } from "#core/mapping/map-event.ts";
import { invalidField } from "#core/problem.ts";
import type { Mapping } from "#core/schemas/mapping.ts";
import { github } from "./github.ts";
import { gitlab } from "./gitlab.ts";
import type { DeliveryHeaders, Provider } from "./provider.ts";
import { shopify } from "./shopify.ts";
import { standard } from "./standard.ts";
import { stripe } from "./stripe.ts";

const PROVIDERS = new Map<string, Provider>([
  ["stripe", stripe],
  ["shopify", shopify],
  ["gitlab", gitlab],
  ["github", github],
  ["standard", standard],
]);

export const PROVIDER_NAMES = [...PROVIDERS.keys()];

/** The headers of a delivery that any provider reads. */
export const PROVIDER_HEADERS = new Set(
  [...PROVIDERS.values()].flatMap(({ headers, topicHeader }) => headers.concat(topicHeader ?? [])),
);

export function providerNamed(name = "standard"): Provider {
  const provider = PROVIDERS.get(name);
  if (provider) return provider;
  throw invalidField("provider", `must be one of ${PROVIDER_NAMES.join(", ")}`);
}

/** Refuses a mapping that asks for a topic which its provider never sends, and so would match nothing. */
export function requireTopicSent(mapping: Mapping, provider: string | undefined): void {
  const { title, topicHeader } = providerNamed(provider);
  if (topicHeader !== undefined || !usesTopic(mapping)) return;
  const why = `uses topic, which is not set for ${title}. Use the body's own field, such as event.type, or name another provider`;
  throw invalidField("mapping", why);
}

/** Whose delivery some headers look like. */
export function providerOfHeaders(headers: DeliveryHeaders): Provider {
  return [...PROVIDERS.values()].find(({ headers: [own = ""] }) => own in headers) ?? standard;
}
