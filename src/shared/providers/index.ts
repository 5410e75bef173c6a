import { invalidField } from "#core/problem.ts";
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

/** Whose delivery some headers look like. */
export function providerOfHeaders(headers: DeliveryHeaders): Provider {
  return [...PROVIDERS.values()].find(({ headers: [own = ""] }) => own in headers) ?? standard;
}
