import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import {
  type Source,
  type SourceInput,
  type SourceStatus,
  StillholdsError,
} from "#client/index.ts";
import { KIND_NAMES, specOf } from "#core/schemas/source.ts";
import { isPolled, type KindName } from "#core/source-kinds.ts";
import { URL_LIMITS, type UrlPredicate, volatileAdvice } from "#shared/url-check/index.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import {
  flagOf,
  jsonOption,
  parseDuration,
  repeated,
  type SharedOptions,
} from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { changedLines, secretLines, trouble } from "./describe.ts";
import { mappingIn, providerOption } from "./mapping.ts";
import { fromEnvironment, secretIn } from "./secrets.ts";

interface AddOptions extends SharedOptions {
  kind?: SourceInput["kind"];
  provider?: string;
  mapping?: string;
  url?: string;
  predicate?: UrlPredicate;
  selector?: string;
  pointer?: string;
  keepValue?: true;
  headerEnv?: string[];
  github?: string;
  ref?: string;
  tokenEnv?: string;
  apiUrl?: string;
  webhookSecretEnv?: string;
  every?: number;
  maxAge?: number;
  hold?: number;
}

const TAKEN_BY_ALL = ["kind", "maxAge", "hold", "json"];

interface KindFlags {
  /** The flags that it takes beside those that all take. */
  takes: (keyof AddOptions)[];
  /** Any of these flags chooses this kind, unless --kind is given. */
  impliedBy: (keyof AddOptions)[];
  input(options: AddOptions): SourceInput | Promise<SourceInput>;
}

const KINDS: Record<KindName, KindFlags> = {
  push: {
    takes: ["webhookSecretEnv", "provider", "mapping"],
    impliedBy: [],
    input: async ({ provider, mapping, webhookSecretEnv }) => ({
      kind: "push",
      provider,
      mapping: mapping === undefined ? undefined : await mappingIn(mapping),
      webhookSecret: secretIn(webhookSecretEnv),
    }),
  },
  github: {
    takes: ["webhookSecretEnv", "every", "github", "ref", "tokenEnv", "apiUrl"],
    impliedBy: ["github", "ref"],
    input: ({ every, webhookSecretEnv, tokenEnv, github, ref = "main", apiUrl }) => ({
      kind: "github",
      everyMs: every,
      webhookSecret: secretIn(webhookSecretEnv),
      token: secretIn(tokenEnv),
      repository: github?.replace(/^(https:\/\/[^/]+\/|git@[^:]+:)|(\.git)?\/?$/g, ""),
      ref,
      apiUrl,
    }),
  },
  url: {
    takes: ["every", "url", "predicate", "selector", "pointer", "keepValue", "headerEnv"],
    impliedBy: ["url"],
    input({ every, url, predicate, selector, pointer, keepValue, headerEnv }) {
      if (url === undefined) throw new UsageError("A url source needs --url.");
      predicate ??= (selector ?? pointer ?? keepValue) === undefined ? "url_etag" : "url_content";
      const headers = headerEnv && Object.fromEntries(headerEnv.map(headerOf));
      return { kind: "url", everyMs: every, url, predicate, selector, pointer, keepValue, headers };
    },
  },
};

export function addCommand(command: Command): void {
  command
    .arguments("<name>")
    .description(
      "add a source or replace its settings: a push source, unless --url or --ref is given",
    )
    .addOption(new Option("--kind <kind>", "the kind, if you want it checked").choices(KIND_NAMES))
    .addOption(providerOption())
    .option("--mapping <file>", "map the sender's events by this YAML or JSON file")
    .option("--url <url>", "watch a page")
    .addOption(
      new Option(
        "--predicate <type>",
        "url_etag, or url_content with a selector or pointer",
      ).choices(["url_etag", "url_last_modified", "url_content"]),
    )
    .option("--selector <css>", "watch only the text under this selector")
    .option("--pointer <pointer>", "watch only the JSON or YAML value here, with what it refers to")
    .option("--keep-value", "keep the JSON or YAML value, for agents to read and to pin parts of")
    .option(
      "--header-env <header=VARIABLE>",
      "send a secret header, read from the environment",
      repeated,
    )
    .option("--github <owner/name>", "follow a repository")
    .option("--ref <branch>", "the branch to follow (default: main)")
    .option("--token-env <VARIABLE>", "poll GitHub with the token in this variable")
    .option("--api-url <url>", "the base URL of GitHub's API")
    .option("--webhook-secret-env <VARIABLE>", "use the sender's secret, from this variable")
    .option("--every <duration>", "how often Cron checks (default: 5m)", parseDuration)
    .option("--max-age <duration>", "how long a fact lasts unconfirmed", parseDuration)
    .option(
      "--hold <duration>",
      "how long a lineage may decide without asking (default: 5s)",
      parseDuration,
    )
    .addOption(jsonOption())
    .action(add);
}

async function add(name: string, options: AddOptions): Promise<void> {
  const input = await inputOf(options);
  const source = connect().source(name);
  const before = await statusIfAny(source);
  // Else a new token for an Enterprise server would go to the default API.
  if (input.kind === "github" && before?.config.kind === "github") {
    const [was, is] = [before.config, input].map(({ repository }) => repository?.toLowerCase());
    if (!was || !is || was === is) input.apiUrl ??= before.config.apiUrl;
  }
  const answer = await source.put(input);
  // Whatever goes wrong from here, the secret must still be printed.
  const checked = isPolled(answer.source)
    ? await firstCheck(source).catch((error) => ({ problem: String(error) }))
    : {};
  const { source: status, problem } = { ...answer, problem: undefined, ...checked };
  show(options, { ...answer, source: status }, () => [
    `${name} is a ${input.kind} source.`,
    ...(before ? changedLines(before, answer.source) : []),
    // A provider's own secret is not printed back, since this may be a log.
    ...secretLines(
      source,
      options.provider && options.webhookSecretEnv ? undefined : answer.webhookSecret,
      options.provider !== undefined,
    ),
    ...status.advice.map((advice) => `Note: ${advice}.`),
    ...(problem ? [`${problem} The source is kept, and Cron will try again.`] : []),
  ]);
  if (problem) process.exitCode = EXIT.failed;
}

function statusIfAny(source: Source): Promise<SourceStatus | undefined> {
  return source.status().catch((error: unknown) => {
    if (error instanceof StillholdsError && error.code === "source_not_found") return undefined;
    throw error;
  });
}

/** Looks at a page twice, to notice one that would make every plan stale at once. */
async function firstCheck(source: Source) {
  const { source: first } = await source.refresh();
  const { config } = first;
  if (!("predicate" in config) || trouble(first)) return { source: first, problem: trouble(first) };
  const [before] = await source.read(["content"]);
  await sleep(URL_LIMITS.secondLookMs);
  const { source: second } = await source.refresh();
  const [after] = await source.read(["content"]);
  const restless = after?.status === "current" && after.generation !== before?.generation;
  const advice = new Set([...second.advice, ...(restless ? [volatileAdvice(specOf(config))] : [])]);
  return { source: { ...second, advice: [...advice] }, problem: trouble(second) };
}

async function inputOf(options: AddOptions): Promise<SourceInput> {
  const implied = KIND_NAMES.findLast((name) =>
    KINDS[name].impliedBy.some((flag) => flag in options),
  );
  const kind = options.kind ?? implied ?? "push";
  const stray = Object.keys(options).find(
    (option) => ![...TAKEN_BY_ALL, ...KINDS[kind].takes].includes(option),
  );
  if (stray) {
    throw new UsageError(
      `${flagOf(stray)} does not go with a ${kind} source. See stillholds source add --help.`,
    );
  }
  return { ...(await KINDS[kind].input(options)), maxAgeMs: options.maxAge, holdMs: options.hold };
}

function headerOf(option: string): [string, string] {
  const [, header, variable] = /^([^=]+)=(.+)$/.exec(option) ?? [];
  if (header && variable) return [header, fromEnvironment(variable)];
  throw new UsageError(
    "--header-env takes a header and a variable, as in Authorization=WIKI_AUTH.",
  );
}
