import { type Command, Option } from "commander";
import {
  type Endpoint,
  type ServiceEndpoint,
  serviceEndpointInput,
  TOPICS,
} from "#core/schemas/notification.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, repeatedList, type SharedOptions } from "../../io/options.ts";
import { type Line, labelled, paint, show, tell } from "../../io/output.ts";
import { connect } from "../../io/service.ts";

interface OwnerOptions extends SharedOptions {
  source?: string;
}

/** STILLHOLDS_LINEAGE is not read, so that it cannot narrow an endpoint meant for the whole service. */
function withOwner(command: Command): Command {
  return command
    .option("--lineage <name>", "of this lineage, not of the whole service")
    .addOption(new Option("--source <name>", "of this source").conflicts("lineage"))
    .addOption(jsonOption());
}

export function listCommand(command: Command): void {
  withOwner(command).description("List endpoints, and say why any is failing").action(list);
}

export function addCommand(command: Command): void {
  const ofService = (flags: string, help: string) =>
    new Option(flags, help).conflicts(["lineage", "source"]);
  withOwner(command)
    .arguments("<name> <url>")
    .description("Add an endpoint or replace its settings, and print its signing secret this once")
    .option("--on <topics>", `only these, of ${TOPICS.join(", ")} (repeatable)`, repeatedList)
    .addOption(
      ofService("--prefix <prefix>", "only from names that start so (repeatable)").argParser(
        repeatedList,
      ),
    )
    .addOption(ofService("--slack", "write for a Slack incoming webhook"))
    .option("--rotate-secret", "make a new secret. The old one signs too, for a day")
    .action(add);
}

export function removeCommand(command: Command): void {
  withOwner(command).arguments("<name>").description("Stop notifying an endpoint").action(remove);
}

function ownerOf({ lineage, source }: OwnerOptions) {
  const service = connect();
  if (lineage !== undefined)
    return { title: `The lineage ${lineage}`, endpoints: service.lineage(lineage).endpoints };
  if (source !== undefined)
    return { title: `The source ${source}`, endpoints: service.source(source).endpoints };
  return { title: "The service", endpoints: service.endpoints };
}

function describe(endpoint: Endpoint | ServiceEndpoint): Line[] {
  const { name, url, on, disabled, failure } = endpoint;
  const shared = "format" in endpoint ? endpoint : undefined;
  const since = failure?.since ? `since ${failure.since}: ` : "";
  return [
    // The path of a receiver's URL is often its secret.
    paint("bold", name, `  ${shared?.format ?? "webhook"} to ${new URL(url).origin}`),
    ...labelled([
      ["on", on.join(", ")],
      ["from", shared?.prefixes?.map((prefix) => `${prefix}*`).join(", ")],
      ["failing", failure && since + failure.reason],
      ["waiting", "pending" in endpoint && endpoint.pending > 0 && String(endpoint.pending)],
      ["given up", failure?.givenUp ? String(failure.givenUp) : undefined],
      ["stopped", disabled && "add it again to resume"],
    ]),
  ];
}

async function list(options: OwnerOptions): Promise<void> {
  const owner = ownerOf(options);
  const endpoints = await owner.endpoints.list();
  show(options, { endpoints }, () =>
    endpoints.length > 0 ? endpoints.flatMap(describe) : [`${owner.title} has no endpoints.`],
  );
}

interface AddOptions extends OwnerOptions {
  on?: string[];
  prefix?: string[];
  slack?: boolean;
  rotateSecret?: boolean;
}

async function add(name: string, url: string, options: AddOptions): Promise<void> {
  const { on, prefix: prefixes, slack, rotateSecret } = options;
  const given = { url, on, prefixes, format: slack ? "slack" : undefined, rotateSecret };
  const input = validate(serviceEndpointInput, given);
  const answer = await ownerOf(options).endpoints.put(name, input);
  // Slack checks no signature. Otherwise the secret stands alone, so that a script can capture it.
  const secret = slack ? undefined : answer.secret;
  if (secret && !options.json) tell(`Set ${name}. Its signing secret is not shown again.`);
  show(options, answer, () => (secret ? [secret] : describe(answer.endpoint)));
}

async function remove(name: string, options: OwnerOptions): Promise<void> {
  const { title, endpoints } = ownerOf(options);
  const answer = await endpoints.remove(name);
  if (!answer.removed) throw new UsageError(`${title} has no endpoint ${name}.`);
  show(options, answer, () => [`Removed ${name}.`]);
}
