import { invalidField } from "#core/problem.ts";
import { standardSecretIn, standardVerifier } from "../signatures.ts";
import type { Provider } from "./provider.ts";

const ABOUT_ONE = "has(event.data) && has(event.data.id)";
const GONE = "event.type.endsWith('.deleted')";
const about = { key: "{event.data.id}", time: "event.timestamp" };

/** Any sender that follows Standard Webhooks. Its mapping is for the body that the specification suggests. */
export const standard: Provider = {
  title: "Standard Webhooks",
  headers: ["signature", "id", "timestamp"].flatMap((name) => [`webhook-${name}`, `svix-${name}`]),
  secretOf(given) {
    const secret = standardSecretIn(given);
    if (secret) return secret;
    const forms =
      "bare or after whsec_ or v1,whsec_. For a sender with a scheme of its own, name its provider";
    throw invalidField("webhookSecret", `must be 24 to 64 bytes in base64, ${forms}`);
  },
  verifier: standardVerifier,
  mapping: [
    {
      when: `${ABOUT_ONE} && !${GONE} && size(event.data) > 1`,
      ...about,
      value: "event.data",
      // The data may be a part that did not change, so each event is a version of its own.
      version: "{event.timestamp}",
    },
    { when: `${ABOUT_ONE} && !${GONE} && size(event.data) == 1`, ...about, status: "suspect" },
    { when: `${ABOUT_ONE} && ${GONE}`, ...about, status: "revoked" },
  ],
};
