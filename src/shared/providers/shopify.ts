import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { MappingEntry } from "#core/schemas/mapping.ts";
import { toBase64, verifierOf } from "../signatures.ts";
import { membersOf, objectOf, type Provider } from "./provider.ts";

const GLOBAL_ID = "event.admin_graphql_api_id";

/** A body says what it is by its global id, which is signed. That of a deletion has little but `id`. */
function resource(name: string, type: string): MappingEntry[] {
  const key = `${name}:{event.id}`;
  const deleted = `topic == '${name}s/delete'`;
  return [
    {
      when: `has(${GLOBAL_ID}) && ${GLOBAL_ID}.startsWith('gid://shopify/${type}/') && !(${deleted})`,
      key,
      value: "event",
      time: "event.updated_at",
    },
    { when: deleted, key, status: "revoked" },
    // A subscription can leave fields out. What is left still says that something changed.
    {
      when: `topic.startsWith('${name}s/') && !(${deleted}) && has(event.id) && !has(${GLOBAL_ID})`,
      key,
      status: "suspect",
    },
  ];
}

const LEVEL = "inventory:{event.location_id}:{event.inventory_item_id}";

export const shopify: Provider = {
  title: "Shopify",
  headers: ["x-shopify-hmac-sha256"],
  topicHeader: "x-shopify-topic",
  makesSecret: true,
  verifier(secrets, headers) {
    const claimed = headers["x-shopify-hmac-sha256"];
    if (!claimed) return "it lacks X-Shopify-Hmac-Sha256";
    return verifierOf(
      secrets.map((secret) => utf8ToBytes(secret)),
      [claimed],
      toBase64,
    );
  },
  mapping: [
    ...resource("order", "Order"),
    ...resource("draft_order", "DraftOrder"),
    ...resource("product", "Product"),
    ...resource("customer", "Customer"),
    {
      when: "topic in ['inventory_levels/connect', 'inventory_levels/update']",
      key: LEVEL,
      value: objectOf(membersOf("event", ["available", "updated_at"])),
      time: "event.updated_at",
    },
    { when: "topic == 'inventory_levels/disconnect'", key: LEVEL, status: "revoked" },
  ],
};
