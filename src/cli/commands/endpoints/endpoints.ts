import type { Command } from "commander";
import { type ServiceEndpoint, serviceEndpointInput, TOPICS } from "#core/schemas/notification.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, repeatedList, type SharedOptions } from "../../io/options.ts";
import { type Line, labelled, paint, show, tell } from "../../io/output.ts";
import { connect } from "../../io/service.ts";

export function listCommand(command: Command): void {
  command.description("List the service's endpoints").addOption(jsonOption()).action(list);
}

export function addCommand(command: Command): void {
  command
    .arguments("<name> <url>")
    .description("Add an endpoint or replace its settings, and print its signing secret this once")
    .addOption(jsonOption())
    .option("--on <topics>", `only these, of ${TOPICS.join(", ")} (repeatable)`, repeatedList)
    .option("--prefix <prefix>", "only from names that start so (repeatable)", repeatedList)
    .option("--slack", "write for a Slack incoming webhook")
    .option("--rotate-secret", "make a new secret. The old one signs too, for a day")
    .action(add);
}

export function removeCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("Stop notifying an endpoint")
    .addOption(jsonOption())
    .action(remove);
}

function describe({ name, url, format, on, prefixes, disabled, failure }: ServiceEndpoint): Line[] {
  return [
    // The path of a receiver's URL is often its secret.
    paint("bold", name, `  ${format} to ${new URL(url).origin}`),
    ...labelled([
      ["on", on.join(", ")],
      ["from", prefixes?.map((prefix) => `${prefix}*`).join(", ")],
      ["failing", failure && `since ${failure.since}: ${failure.reason}`],
      ["stopped", disabled && "add it again to resume"],
    ]),
  ];
}

async function list(options: SharedOptions): Promise<void> {
  const endpoints = await connect().endpoints.list();
  show(options, { endpoints }, () =>
    endpoints.length > 0 ? endpoints.flatMap(describe) : ["The service has no endpoints."],
  );
}

interface AddOptions extends SharedOptions {
  on?: string[];
  prefix?: string[];
  slack?: boolean;
  rotateSecret?: boolean;
}

async function add(name: string, url: string, options: AddOptions): Promise<void> {
  const { on, prefix: prefixes, slack, rotateSecret } = options;
  const given = { url, on, prefixes, format: slack ? "slack" : undefined, rotateSecret };
  const answer = await connect().endpoints.put(name, validate(serviceEndpointInput, given));
  // Slack checks no signature. Otherwise the secret stands alone, so that a script can capture it.
  const secret = slack ? undefined : answer.secret;
  if (secret && !options.json) tell(`Set ${name}. Its signing secret is not shown again.`);
  show(options, answer, () => (secret ? [secret] : describe(answer.endpoint)));
}

async function remove(name: string, options: SharedOptions): Promise<void> {
  const answer = await connect().endpoints.remove(name);
  if (!answer.removed) throw new UsageError(`The service has no endpoint ${name}.`);
  show(options, answer, () => [`Removed ${name}.`]);
}
