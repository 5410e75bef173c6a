import type { Command } from "commander";
import { settings } from "#core/schemas/lineage.ts";
import { validate } from "#core/validate.ts";
import {
  jsonOption,
  lineageOption,
  parseCount,
  parseDuration,
  type SharedOptions,
} from "../../io/options.ts";
import { columns, show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";

interface Options extends SharedOptions {
  expireAfterIdle?: number | "never";
  maxInvalidations?: number;
  maxDepth?: number;
  maxEvidenceAge?: number;
}

export function settingsCommand(command: Command): void {
  command
    .description("Show a lineage's settings, or change those given")
    .arguments("[name]")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option(
      "--expire-after-idle <duration>",
      "delete it once unused for this long, or never",
      (text) => (text === "never" ? text : parseDuration(text)),
    )
    .option("--max-invalidations <n>", "how many revisions one change may make stale", parseCount)
    .option("--max-depth <n>", "how many edges one change may cross", parseCount)
    .option("--max-evidence-age <duration>", "how old a revalidation may be", parseDuration)
    .action(configure);
}

async function configure(name: string | undefined, options: Options): Promise<void> {
  const lineage = lineageOf({ lineage: name ?? options.lineage });
  const given = Object.entries({
    expireAfterIdleMs: options.expireAfterIdle,
    maxInvalidations: options.maxInvalidations,
    maxDepth: options.maxDepth,
    maxEvidenceAgeMs: options.maxEvidenceAge,
  }).filter(([, value]) => value !== undefined);
  const changes = Object.fromEntries(given);
  validate(settings.partial(), changes);
  const all =
    given.length > 0 ? await lineage.configure(changes) : (await lineage.status()).settings;
  show(options, all, () =>
    columns(
      Object.entries({ ...all, expireAfterIdleMs: all.expireAfterIdleMs ?? "never" }).map(
        ([setting, value]) => [setting, String(value)],
      ),
    ),
  );
}
