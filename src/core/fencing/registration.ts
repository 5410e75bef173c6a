import * as z from "zod";
import { FENCING_LIMITS, LIMITS } from "../limits.ts";
import * as field from "../schemas/fields.ts";
import { MECHANISMS, REPLAY_ASSURANCES } from "../schemas/precondition.ts";

/** The prefix keeps an adapter from sending out any other secret, such as the admin key. */
const secretName = z
  .string()
  .regex(
    /^STILLHOLDS_TARGET_[A-Z0-9_]{1,100}$/,
    "must be the name of a Worker secret that starts with STILLHOLDS_TARGET_, not its value",
  );

const protectable = z.strictObject({
  source: field.name.optional(),
  key: field.key,
  keySuffixFrom: field.label
    .optional()
    .describe("A member of the effect, whose text or whole number completes the key."),
});

const target = z.strictObject({
  url: field.target,
  protects: field
    .list(protectable, FENCING_LIMITS.factsPerTarget)
    .describe("The facts that cannot change without this target's token changing."),
});

const shape = {
  runsIn: z.enum(["service", "client"]).describe("Who calls the target."),
  mechanism: z.enum(MECHANISMS).optional().describe("http_etag by default."),
  replay: z.enum(REPLAY_ASSURANCES).describe("What the target does with a repeated attempt."),
  targets: field.list(target, FENCING_LIMITS.targetsPerAdapter),
  prefixes: field
    .list(field.name, LIMITS.scopesPerKey)
    .optional()
    .describe("The lineages that may use it. Absent means all."),
  secretHeaders: z.record(z.string(), secretName).optional(),
  timeoutMs: field.durationMs(FENCING_LIMITS.timeoutMs).optional(),
  remembersForMs: field
    .durationMs(FENCING_LIMITS.rememberMs)
    .optional()
    .describe("How long after its deadline the target remembers an attempt."),
};

export const adapterInput = z.strictObject(shape).superRefine((adapter, context) => {
  const refuse = (message: string | undefined, ...path: (string | number)[]) => {
    if (message) context.addIssue({ code: "custom", message, path });
  };
  const http = adapter.mechanism !== "custom";
  const urls = adapter.targets.map(({ url }) => url);
  if (urls.length === 0) refuse("must list at least one target", "targets");
  for (const [index, url] of urls.entries()) {
    if (urls.indexOf(url) < index) refuse("is listed twice", "targets", index, "url");
    if (http) refuse(urlProblem(url), "targets", index, "url");
  }
  if (adapter.runsIn === "service" && !http) refuse("the service runs only http_etag", "mechanism");
  const headers = Object.keys(adapter.secretHeaders ?? {});
  if (headers.length > 0 && adapter.runsIn === "client") {
    refuse("only an adapter that runs in the service is given secrets", "secretHeaders");
  }
  if (headers.length > FENCING_LIMITS.headersPerAdapter) {
    refuse(`has more than the limit of ${FENCING_LIMITS.headersPerAdapter}`, "secretHeaders");
  }
  refuse(headers.map((name) => headerProblem(name, "any")).find(Boolean), "secretHeaders");
});
export type AdapterInput = z.infer<typeof adapterInput>;

export function withDefaults(input: AdapterInput) {
  const {
    mechanism = "http_etag",
    timeoutMs = FENCING_LIMITS.defaultTimeoutMs,
    remembersForMs = FENCING_LIMITS.defaultRememberMs,
  } = input;
  return { ...input, mechanism, timeoutMs, remembersForMs };
}
export type AdapterSettings = ReturnType<typeof withDefaults>;

export const registration = z
  .object({ name: z.string(), ...shape, updatedAt: field.time, updatedBy: z.string() })
  .required({ mechanism: true, timeoutMs: true, remembersForMs: true })
  .meta({ id: "Adapter" });
export type Registration = z.infer<typeof registration>;

/** The profile's own headers, and those that would change how a request is framed or routed. */
const RESERVED_HEADER =
  /^(accept|connection|content-.*|expect|host|idempotency-key|if-.*|keep-alive|range|stillholds-.*|te|trailer|transfer-encoding|upgrade|x-(http-)?method(-override)?)$/i;

/** Says what is wrong with an extra header, without quoting its value. */
export function headerProblem(name: string, value: unknown): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]{1,128}$/.test(name)) return "a header's name is not an HTTP token";
  if (RESERVED_HEADER.test(name)) return `the header ${name} belongs to the profile: leave it out`;
  if (typeof value === "string" && /^[\x20-\x7e]+$/.test(value)) return undefined;
  return `the header ${name} needs a value of printable ASCII, on one line`;
}

/** Says why a URL cannot be a target. */
export function urlProblem(text: string): string | undefined {
  if (!URL.canParse(text)) return "a target must be an absolute URL";
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol)) return "a target must be an https or http URL";
  if (url.username || url.password) return "a target's URL must not hold a credential";
  if (text.includes("#")) return "a target's URL must not have a fragment";
  return url.href === text ? undefined : `write the URL as it is sent: ${url.href}`;
}
