import * as z from "zod";
import { FENCING_LIMITS, LIMITS } from "../limits.ts";
import { flawInTemplate } from "../rules/template.ts";
import * as field from "../schemas/fields.ts";
import { MECHANISMS, REPLAY_ASSURANCES } from "../schemas/precondition.ts";
import { carries, flawInRequest } from "./ordinary-request.ts";
import { answerTerms, flawInAnswers, requestTemplate } from "./ordinary-terms.ts";
import { flawInUrlTemplate, isUrlTemplate, sampleUrl } from "./url-template.ts";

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
  keySuffix: field.label
    .optional()
    .describe("In its place, a template such as {effect.repo}#{effect.number}."),
  versionIsToken: z
    .boolean()
    .optional()
    .describe("The fact's version is the token, so a plan is sent only under the one it pinned."),
});

const target = z.strictObject({
  url: field.target.describe("A path segment may be * or hold one {effect.PATH}."),
  exact: z.boolean().optional().describe("The URL is no template, whatever it holds."),
  allowSlashes: z.boolean().optional().describe("A value in the path may hold /, sent as %2F."),
  protects: field
    .list(protectable, FENCING_LIMITS.factsPerTarget)
    .describe("The facts that cannot change without this target's token changing."),
});

const awsName = z.string().regex(/^[a-z0-9-]{1,64}$/, "must be a name such as s3 or eu-west-1");
const aws = z.strictObject({
  service: awsName,
  region: awsName,
  accessKeyId: secretName,
  secretAccessKey: secretName,
  sessionToken: secretName.optional(),
});

const shape = {
  runsIn: z.enum(["service", "client"]).describe("Who calls the target."),
  mechanism: z
    .enum(MECHANISMS)
    .optional()
    .describe("ordinary with a request, and otherwise http_etag."),
  replay: z.enum(REPLAY_ASSURANCES).describe("What the target does with a repeated attempt."),
  targets: field.list(target, FENCING_LIMITS.targetsPerAdapter),
  prefixes: field
    .list(field.name, LIMITS.scopesPerKey)
    .optional()
    .describe("The lineages that may use it. Absent means all."),
  operation: field.label.optional().describe("The only operation that a lease may name."),
  request: requestTemplate.optional().describe("For an ordinary target: what to send."),
  answers: answerTerms.optional().describe("For an ordinary target: what its answers mean."),
  aws: aws.optional().describe("For an ordinary target: sign with AWS Signature Version 4."),
  secretHeaders: z.record(z.string(), secretName).optional(),
  timeoutMs: field.durationMs(FENCING_LIMITS.timeoutMs).optional(),
  remembersForMs: field
    .durationMs(FENCING_LIMITS.rememberMs)
    .optional()
    .describe(
      "How long the target remembers an attempt: after its deadline, or an ordinary one after its first send.",
    ),
};

const unchecked = z.strictObject(shape);
type Unchecked = z.infer<typeof unchecked>;
type Refuse = (message: string | undefined, ...path: (string | number)[]) => void;
export type Target = z.infer<typeof target>;

export function isTemplated(
  { mechanism }: Pick<Unchecked, "mechanism">,
  { url, exact }: Target,
): boolean {
  return mechanism !== "custom" && !exact && isUrlTemplate(url);
}

function checkTarget(adapter: Unchecked, entry: Target, refuse: Refuse): void {
  const { url, protects } = entry;
  if (isTemplated(adapter, entry)) {
    const sample = sampleUrl(url);
    const problem = urlProblem(sample)?.replace(": http", " (here with 1 for each value): http");
    refuse(flawInUrlTemplate(url) ?? problem, "url");
  } else if (adapter.mechanism !== "custom") {
    refuse(urlProblem(url), "url");
  }
  for (const [index, { keySuffix, keySuffixFrom }] of protects.entries()) {
    if (keySuffix === undefined) continue;
    const both = keySuffixFrom === undefined ? undefined : "cannot be given with keySuffixFrom";
    refuse(both ?? flawInTemplate(keySuffix), "protects", index, "keySuffix");
  }
}

/** An ordinary adapter must not promise more than its request can keep. */
function checkOrdinary(adapter: Unchecked, refuse: Refuse): void {
  const { request, answers, mechanism = "ordinary" } = adapter;
  if (!request) {
    if (answers || adapter.aws || adapter.mechanism === "ordinary")
      refuse("is required for an ordinary target", "request");
    return;
  }
  if (mechanism !== "ordinary")
    refuse("must be left out, or ordinary, with a request", "mechanism");
  if (adapter.runsIn !== "service") refuse("only the service sends an ordinary request", "runsIn");
  if (adapter.operation === undefined)
    refuse(
      "is required with a request, or a caller could rename it to pass a rule by",
      "operation",
    );
  refuse(flawInRequest(request), "request");
  refuse(answers ? flawInAnswers(answers) : "is required with a request", "answers");
  if (adapter.replay === "deduplicated") {
    if (!carries(request, "idempotencyKey"))
      refuse("cannot be deduplicated unless the request holds {idempotencyKey}", "replay");
    if (adapter.remembersForMs === undefined)
      refuse("is required: say how long the target keeps an idempotency key", "remembersForMs");
  }
  if (!carries(request, "token") && adapter.targets.some(({ protects }) => protects.length > 0))
    refuse("can protect no fact unless the request holds {token}", "targets");
  const names = [request.headers, adapter.secretHeaders, adapter.aws && { authorization: "" }]
    .flatMap((headers) => Object.keys(headers ?? {}))
    .map((name) => name.toLowerCase());
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) refuse(`the header ${twice} is set twice`, "request");
}

export const adapterInput = unchecked.superRefine((adapter, context) => {
  const refuse: Refuse = (message, ...path) => {
    if (message) context.addIssue({ code: "custom", message, path });
  };
  const http = adapter.mechanism !== "custom";
  const urls = adapter.targets.map(({ url }) => url);
  if (urls.length === 0) refuse("must list at least one target", "targets");
  for (const [index, entry] of adapter.targets.entries()) {
    if (urls.indexOf(entry.url) < index) refuse("is listed twice", "targets", index, "url");
    checkTarget(adapter, entry, (message, ...path) => refuse(message, "targets", index, ...path));
  }
  checkOrdinary(adapter, refuse);
  if (adapter.runsIn === "service" && !http)
    refuse("the service runs only http_etag and ordinary", "mechanism");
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
    mechanism = input.request ? "ordinary" : "http_etag",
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
