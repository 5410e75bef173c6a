import { createHmac, randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";

/** A delivery as the `standardwebhooks` package signs it. */
export function standard(secret, event, now = Date.now()) {
  const body = typeof event === "string" ? event : JSON.stringify(event);
  const id = `msg_${randomUUID()}`;
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, new Date(now), body),
  };
  return { headers, body };
}

export function observationAt(time, version, value = version, key = "limit") {
  const timestamp = typeof time === "string" ? time : new Date(time).toISOString();
  return { type: "observation", timestamp, data: { key, version, value } };
}

/** A delivery as GitHub signs it. */
export function github(secret, payload, event = "push") {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  const headers = {
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  return { headers, body };
}

/** A delivery as Stripe signs it. */
export function stripe(secret, event, now = Date.now()) {
  const body = typeof event === "string" ? event : JSON.stringify(event);
  const seconds = Math.floor(now / 1000);
  const signature = createHmac("sha256", secret).update(`${seconds}.${body}`).digest("hex");
  return { headers: { "stripe-signature": `t=${seconds},v1=${signature}` }, body };
}

/** A delivery as Shopify signs it. */
export function shopify(secret, body, topic) {
  const signature = createHmac("sha256", secret).update(body).digest("base64");
  return { headers: { "x-shopify-topic": topic, "x-shopify-hmac-sha256": signature }, body };
}

/** A delivery from a GitLab webhook that has a secret token. */
export function gitlab(token, event) {
  const headers = { "x-gitlab-event": "Merge Request Hook", "x-gitlab-token": token };
  return { headers, body: JSON.stringify(event) };
}
