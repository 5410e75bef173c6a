import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";

export const digestOf = (domain, text) =>
  `sha256:${createHash("sha256").update(`stillholds.v1\n${domain}\n${text}`).digest("hex")}`;

/** The agents write their values with the members in order, so this is the canonical form. */
export const valueDigest = (value) => digestOf("value", JSON.stringify(value));

/** The conditions that agents use, written out. One that cannot be evaluated is false. */
const CONDITIONS = {
  "value.balance >= 40": (value) => value.balance !== null && value.balance >= 40,
  "value.balance >= pinned.balance - 20": (value, pinned) =>
    value.balance !== null && pinned.balance !== null && value.balance >= pinned.balance - 20,
};

/** Undefined for a whole pin. */
export function narrowingOf({ fields, except, while: condition }) {
  return fields || except || condition ? { fields, except, condition } : undefined;
}

/** Whether a narrow pin that read `pinned` holds on `value`. Values are flat objects. */
export function holds({ fields, except, condition }, pinned, value) {
  if (typeof pinned !== "object" || typeof value !== "object") return false;
  const isCompared = (name) =>
    fields ? fields.includes(`/${name}`) : except !== undefined && !except.includes(`/${name}`);
  const partsAgree = Object.keys({ ...pinned, ...value })
    .filter(isCompared)
    .every((name) => isDeepStrictEqual(pinned[name], value[name]));
  return partsAgree && (!condition || CONDITIONS[condition](value, pinned));
}
