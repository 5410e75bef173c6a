import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { MappingEntry } from "#core/schemas/mapping.ts";
import { isRecent, verifierOf } from "../signatures.ts";
import type { Provider } from "./provider.ts";

const OBJECT = "event.data.object";
/** A balance has no id, nor has an invoice that is only a forecast. */
const SNAPSHOT = `event.object == 'event' && has(${OBJECT}.id) && ${OBJECT}.id != null`;
/** A subscription that is "deleted" stays, with the status canceled. */
const GONE = "(event.type.endsWith('.deleted') && event.type != 'customer.subscription.deleted')";

function snapshots(account: string, prefix: string): MappingEntry[] {
  const about = { key: `${prefix}{${OBJECT}.object}:{${OBJECT}.id}`, time: "event.created" };
  return [
    { when: `${SNAPSHOT} && ${account} && !${GONE}`, ...about, value: OBJECT },
    { when: `${SNAPSHOT} && ${account} && ${GONE}`, ...about, status: "revoked" },
  ];
}

const CONNECTED = "(has(event.account) && event.account != null)";

export const stripe: Provider = {
  title: "Stripe",
  headers: ["stripe-signature"],
  makesSecret: true,
  secretOf(given) {
    if (given.startsWith("whsec_")) return given;
    throw invalidField(
      "webhookSecret",
      "must be the endpoint's signing secret, which starts with whsec_",
    );
  },
  verifier(secrets, headers, now) {
    const parts = (headers["stripe-signature"] ?? "").split(",").map((part) => part.trim());
    const seconds = parts.find((part) => part.startsWith("t="))?.slice("t=".length);
    const claimed = parts.filter((part) => part.startsWith("v1="));
    if (!seconds || claimed.length === 0) return "it lacks a Stripe-Signature with t and v1";
    if (!isRecent(seconds, now))
      return "its Stripe-Signature is dated more than five minutes from now";
    // The key is the secret's own text, though it looks like one of Standard Webhooks.
    const verifier = verifierOf(
      secrets.map((secret) => utf8ToBytes(secret)),
      claimed.slice(0, SOURCE_LIMITS.signaturesPerDelivery),
      (mac) => `v1=${bytesToHex(mac)}`,
    );
    verifier.update(utf8ToBytes(`${seconds}.`));
    return verifier;
  },
  mapping: [
    ...snapshots(`!${CONNECTED}`, ""),
    // People choose the ids of coupons and products, so two connected accounts may share one.
    ...snapshots(CONNECTED, "{event.account}/"),
    {
      when: "event.object == 'v2.core.event' && !event.type.endsWith('.ping') && has(event.related_object) && event.related_object != null",
      key: "{event.related_object.type}:{event.related_object.id}",
      time: "event.created",
      status: "suspect",
    },
  ],
};
