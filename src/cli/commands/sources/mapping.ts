import { type Command, Option } from "commander";
import { stringify } from "yaml";
import * as z from "zod";
import { LIMITS } from "#core/limits.ts";
import { type Mapped, mapEvent, requireMapping, usesTopic } from "#core/mapping/map-event.ts";
import { Refusal } from "#core/problem.ts";
import { type Mapping, mapping as mappingSchema } from "#core/schemas/mapping.ts";
import { optionalTimestamp } from "#core/time.ts";
import { validate } from "#core/validate.ts";
import { PROVIDER_NAMES, providerNamed, requireTopicSent } from "#shared/providers/index.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { linesOf } from "../../io/lines.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { emit, type Line, labelled, printJson, show } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";
import { bracesHint, documentIn } from "../../io/yaml.ts";

interface Choice extends SharedOptions {
  provider?: string;
  mapping?: string;
  source?: string;
}

const mappingFile = z.strictObject({ mapping: mappingSchema });

export const providerOption = (): Option =>
  new Option("--provider <name>", "who sends the webhooks").choices(PROVIDER_NAMES);

const sourceOption = () =>
  new Option("--source <name>", "take this source's mapping").conflicts(["provider", "mapping"]);

export function mappingCommand(command: Command): void {
  command
    .description("print a provider's ready mapping, or a source's, to edit")
    .addOption(providerOption())
    .addOption(sourceOption())
    .addOption(jsonOption())
    .action(async (options: Choice) => {
      const { mapping } = await chosen(options);
      if (options.json) printJson({ mapping });
      else await emit(stringify({ mapping }, { lineWidth: 100, aliasDuplicateObjects: false }));
    });
}

export function tryCommand(command: Command): void {
  command
    .argument("<file>", "the body of a saved event (- is standard input)")
    .description("show what a mapping makes of an event, and store nothing")
    .addOption(providerOption())
    .option("--mapping <file>", "a YAML or JSON file, in place of the ready mapping")
    .addOption(sourceOption())
    .option("--topic <name>", "the kind of event, where the sender puts it in a header")
    .addOption(jsonOption())
    .action(tryEvent);
}

/** The mapping in a YAML or JSON file, checked as the service will check it. */
export async function mappingIn(file: string): Promise<Mapping> {
  const document = await documentIn(file);
  try {
    const given = Array.isArray(document) ? { mapping: document } : document;
    const { mapping } = validate(mappingFile, given, "mapping");
    requireMapping(mapping);
    return mapping;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new UsageError(`${file}: ${error.message}${bracesHint(error.message)}`);
  }
}

async function chosen(
  choice: Choice,
): Promise<{ provider?: string | undefined; mapping: Mapping }> {
  const { provider, mapping: file, source } = choice;
  if (file !== undefined) return { provider, mapping: await mappingIn(file) };
  if (provider !== undefined) return { provider, mapping: providerNamed(provider).mapping };
  if (source === undefined)
    throw new UsageError("Say which mapping, as with --provider or --source.");
  const { config } = await connect().source(source).status();
  if (config.kind === "push" && config.mapping) return { ...config, mapping: config.mapping };
  throw new UsageError(`${source} has no mapping. Give it one with source add --provider.`);
}

async function tryEvent(file: string, options: Choice & { topic?: string }): Promise<void> {
  const { provider, mapping } = await chosen(options);
  const { topic } = options;
  if (provider !== undefined) requireTopicSent(mapping, provider);
  if (topic === undefined && usesTopic(mapping)) {
    const header = providerNamed(provider).topicHeader ?? "for the kind of event";
    throw new UsageError(
      `This mapping needs --topic: what the delivery had in its header ${header}.`,
    );
  }
  const text = (await all(linesOf(file))).join("\n");
  const body = Buffer.byteLength(text) > LIMITS.bodyBytes ? undefined : text;
  const mapped = mapEvent(mapping, { body, topic }, Date.now());
  if (mapped.some((one) => "flaw" in one)) process.exitCode = EXIT.failed;
  const facts = mapped.map((one) =>
    "at" in one ? { ...one, at: optionalTimestamp(one.at) } : one,
  );
  show(options, { facts }, () =>
    mapped.length > 0
      ? mapped.flatMap(linesFor)
      : ["No entry is about this event, so it is ignored."],
  );
}

function linesFor(mapped: Mapped): Line[] {
  if (mapped.status === "unknown") {
    const which = mapped.prefix ? ` whose key starts with ${mapped.prefix}` : "";
    return [`Every fact${which} is suspect.`, ...labelled([["because", mapped.flaw]])];
  }
  const current = mapped.status === "current" ? mapped : undefined;
  return [
    `${mapped.key} is ${mapped.status}.`,
    ...labelled([
      ["because", mapped.status === "suspect" && mapped.flaw],
      ["time", optionalTimestamp(mapped.at) ?? "its arrival"],
      ["version", current?.version],
      [
        "value",
        current?.digest
          ? "(too large, so only its digest is kept)"
          : JSON.stringify(current?.value),
      ],
    ]),
  ];
}
