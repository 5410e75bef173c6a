import { factName } from "../describe.ts";
import { digest } from "../digest.ts";
import { Refusal } from "../problem.ts";
import { fillTemplate } from "../rules/template.ts";
import type { FactRef } from "../schemas/observation.ts";
import type { BoundPrecondition, PreconditionInput } from "../schemas/precondition.ts";
import { fillRequest, flawInToken } from "./ordinary-request.ts";
import { isTemplated, type Registration, type Target } from "./registration.ts";
import { fillUrl, matchUrl } from "./url-template.ts";
import { isStrongEtag, tokenDigest, WEAK_TOKEN } from "./wire.ts";

interface Use {
  lineage: string;
  target: string;
}

/** What a lease would send. */
interface Sending extends Use {
  effect: unknown;
  operation: string;
}

/** A precondition that has passed its adapter, and has yet to meet the closure. */
export type Offer = Omit<BoundPrecondition, "coverage" | "unprotectedCount"> & {
  /** The caller listed the facts, so each must be in the closure. */
  listed: boolean;
};

const sameFact = (one: FactRef) => (other: FactRef) =>
  one.key === other.key && one.source === other.source;

const refused = (detail: string) => new Refusal("precondition_refused", detail);

/**
 * The adapter's entry for a target, and the segments that the caller chose in place of each `*`.
 * Throws unless this lineage may send there. Without the effect, only a template's form is checked.
 */
export function listedTarget(
  adapter: Registration,
  { lineage, target, effect }: Use & { effect?: unknown },
): { entry: Target; chosen: string[] } {
  if (!(adapter.prefixes?.some((prefix) => lineage.startsWith(prefix)) ?? true)) {
    throw refused(`The lineage ${lineage} is outside the prefixes of the adapter ${adapter.name}.`);
  }
  const exact = adapter.targets.find((one) => one.url === target && !isTemplated(adapter, one));
  if (exact) return { entry: exact, chosen: [] };
  const templates = adapter.targets.filter((one) => isTemplated(adapter, one));
  for (const entry of templates) {
    const chosen = matchUrl(entry, target, effect);
    if (chosen) return { entry, chosen };
  }
  throw new Refusal(
    "target_not_listed",
    `The adapter ${adapter.name} does not list this target. ${adviceOn(templates, target, effect)}`,
  );
}

/** Speaks only of a template at the origin that the caller named. */
function adviceOn(templates: Target[], target: string, effect: unknown): string {
  const originOf = (url: string) => url.split(/[/?]/, 3).join("/");
  const near =
    templates.find((one) => matchUrl(one, target)) ??
    templates.find(({ url }) => originOf(url) === originOf(target));
  if (!near || effect === undefined)
    return "URLs are compared exactly: use a listed one, or have an admin add it.";
  const filled = fillUrl(near, effect);
  return typeof filled === "string"
    ? `For this effect it lists ${filled}`
    : `Its URL cannot be filled in: ${filled.flaw}.`;
}

/** The facts that the target's token protects for this effect. */
export function protectable(
  adapter: Registration,
  use: Sending,
  only: (listed: Target["protects"][number]) => boolean | undefined = () => true,
): FactRef[] {
  const { entry, chosen } = listedTarget(adapter, use);
  const facts = entry.protects.filter(only).flatMap((listed) => {
    const { keySuffixFrom, keySuffix, versionIsToken: _, ...fact } = listed;
    let suffix: unknown;
    if (keySuffix !== undefined) suffix = fillTemplate(keySuffix, use);
    else if (keySuffixFrom !== undefined) suffix = memberOf(use.effect, keySuffixFrom);
    else return [fact];
    const usable = typeof suffix === "string" || Number.isSafeInteger(suffix);
    // Any * may be the one that picks the record, and the effect could name another.
    const isPicked = chosen.every((segment) => segment === String(suffix));
    return usable && isPicked ? [{ ...fact, key: `${fact.key}${suffix}` }] : [];
  });
  return distinct(facts);
}

/** The facts whose version is the target's token. The caller cannot leave one out. */
const versionedByToken = (adapter: Registration, use: Sending) =>
  protectable(adapter, use, ({ versionIsToken }) => versionIsToken);

/** The idempotency key cannot make a request unfit, so any one will do for a trial. */
function requireSendable(adapter: Registration, token: string, use: Sending): void {
  const { name, request, operation = use.operation } = adapter;
  if (operation !== use.operation) {
    throw refused(`The adapter ${name} takes only the operation ${operation}.`);
  }
  const weak = adapter.mechanism === "http_etag" && !isStrongEtag(token);
  const flaw = weak ? WEAK_TOKEN : request && flawInToken(request, token);
  if (flaw) throw new Refusal("weak_token", `precondition.token: ${flaw}.`);
  if (request) fillRequest(request, use.target, { effect: use.effect, token, idempotencyKey: "k" });
}

const templateDigestOf = ({ request }: Registration) => request && digest("template", request);

function memberOf(effect: unknown, name: string): unknown {
  if (typeof effect !== "object" || effect === null || Array.isArray(effect)) return undefined;
  return Object.getOwnPropertyDescriptor(effect, name)?.value;
}

function distinct(facts: FactRef[]): FactRef[] {
  return facts.filter((fact, index) => facts.findIndex(sameFact(fact)) === index);
}

/** Checks what a caller asks for against what an admin registered. */
export function offerPrecondition(
  input: PreconditionInput,
  adapter: Registration,
  use: Sending,
): Offer {
  const { name, mechanism, runsIn, remembersForMs } = adapter;
  const able = protectable(adapter, use);
  requireSendable(adapter, input.token, use);
  for (const setting of ["mechanism", "replay"] as const) {
    if ((input[setting] ?? adapter[setting]) === adapter[setting]) continue;
    throw refused(
      `The ${setting} of the adapter ${name} is ${adapter[setting]}, not ${input[setting]}.`,
    );
  }
  const beyond = input.protects?.find((fact) => !able.some(sameFact(fact)));
  if (beyond) {
    throw refused(
      `The adapter ${name} is not registered to protect ${factName(beyond)} at this target.`,
    );
  }
  const versionedFacts = versionedByToken(adapter, use);
  return {
    adapter: name,
    mechanism,
    replay: adapter.replay,
    runsIn,
    remembersForMs,
    tokenDigest: tokenDigest(input.token),
    ...(adapter.request && { templateDigest: templateDigestOf(adapter) }),
    protects: distinct(input.protects ?? able),
    ...(versionedFacts.length > 0 && { versionedFacts }),
    listed: input.protects !== undefined,
  };
}

/** Works out coverage from the facts that the revision requires, at any depth. */
export function bindPrecondition(
  { listed, ...offer }: Offer,
  closure: { factCount: number; has(fact: FactRef): boolean },
): BoundPrecondition {
  const outside = offer.protects.filter((fact) => !closure.has(fact));
  if (listed && outside[0]) {
    throw refused(
      `The revision does not require ${factName(outside[0])}. Leave it out of precondition.protects.`,
    );
  }
  const protects = offer.protects.filter((fact) => !outside.includes(fact));
  const unprotectedCount = closure.factCount - protects.length;
  const coverage = unprotectedCount === 0 ? "full" : "partial";
  return { ...offer, protects, coverage, unprotectedCount };
}

/** Throws if the adapter no longer promises what the lease was bound to. */
export function requireSamePromise(
  bound: BoundPrecondition,
  adapter: Registration,
  use: Sending,
): void {
  const able = protectable(adapter, use);
  const same =
    bound.mechanism === adapter.mechanism &&
    bound.templateDigest === templateDigestOf(adapter) &&
    use.operation === (adapter.operation ?? use.operation) &&
    bound.replay === adapter.replay &&
    bound.runsIn === adapter.runsIn &&
    bound.remembersForMs <= adapter.remembersForMs &&
    versionedByToken(adapter, use).every((fact) => bound.versionedFacts?.some(sameFact(fact))) &&
    bound.protects.every((fact) => able.some(sameFact(fact)));
  if (same) return;
  throw refused(
    `The adapter ${adapter.name} has changed since the lease was issued. Take a new lease.`,
  );
}
