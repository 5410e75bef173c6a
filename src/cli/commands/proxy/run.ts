import type { Stillholds } from "#client/stillholds.ts";
import { DEFAULT_URL } from "#client/transport.ts";
import { Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { validate } from "#core/validate.ts";
import { type Config, configSchema } from "#proxy/config/schema.ts";
import { streamLink } from "#proxy/links/streams.ts";
import { Relay } from "#proxy/relay.ts";
import { reportOn, type ShadowRecord } from "#proxy/report.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { tell } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { documentIn } from "../../io/yaml.ts";
import { journalOf, keepShadowRecord } from "./files.ts";
import { localService } from "./local-service.ts";
import type { ServerOptions } from "./options.ts";
import { reportLines } from "./report.ts";
import { serverLink } from "./server-link.ts";

interface Options extends ServerOptions {
  config?: string;
  shadow?: boolean;
  lineage?: string;
}

/** How long the end waits for the service to hear how the last write went. */
const LAST_WORDS_MS = 5000;

const log = (text: string) => tell(`stillholds: ${text}`);

export async function runProxy(command: string[], options: Options): Promise<never> {
  const server = serverLink(command, options);
  const config = options.config === undefined ? {} : await configIn(options.config);
  const lineage = options.lineage ? validate(field.name, options.lineage, "--lineage") : undefined;
  const records: ShadowRecord[] = [];
  const noteShadow = (record: ShadowRecord) => {
    records.push(record);
    keepShadowRecord(record, log);
  };
  const relay = new Relay((events) => streamLink(process.stdin, process.stdout, events), server, {
    config,
    service: await serviceToUse(),
    lineage,
    journal: lineage === undefined ? undefined : (target) => journalOf(lineage, target),
    shadow: options.shadow ? noteShadow : undefined,
    log,
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => relay.stop());

  const { by, why } = await relay.ended(LAST_WORDS_MS);
  if (by !== "host") log(why);
  if (options.shadow) for (const line of reportLines(reportOn(records))) tell(line);
  await new Promise((flushed) => process.stdout.write("", flushed));
  // A call to a service that does not answer would otherwise keep the process alive.
  process.exit({ host: EXIT.ok, server: EXIT.failed, configuration: EXIT.usage }[by]);
}

async function configIn(file: string): Promise<Config> {
  try {
    return validate(configSchema, (await documentIn(file)) ?? {}, "the configuration");
  } catch (error) {
    throw error instanceof Refusal ? new UsageError(`${file}: ${error.message}`) : error;
  }
}

async function serviceToUse(): Promise<() => Promise<Stillholds>> {
  const { STILLHOLDS_URL, STILLHOLDS_KEY } = process.env;
  const hasUrl = Boolean(STILLHOLDS_URL?.trim());
  if (!hasUrl && !STILLHOLDS_KEY?.trim()) return localService(log);
  if (!hasUrl && !(await usualPortIsInUse())) {
    log(
      `Nothing listens at ${DEFAULT_URL}, so STILLHOLDS_KEY is not used, and only the local service's rules apply.`,
    );
    return localService(log);
  }
  const service = connect();
  log(`The console is at ${service.transport.url}/console/`);
  return async () => service;
}

/** A key with no address is for `stillholds serve`. One that is merely slow must not be passed over. */
function usualPortIsInUse(): Promise<boolean> {
  return fetch(`${DEFAULT_URL}/health`, { signal: AbortSignal.timeout(1000) }).then(
    () => true,
    (error: Error) => error.name === "TimeoutError",
  );
}
