import type { Command } from "commander";
import * as z from "zod";
import { CHAIN_START, type Link, verifyChain } from "#core/chain.ts";
import * as field from "#core/schemas/fields.ts";
import { historyEvent } from "#core/schemas/history.ts";
import { jsonLinesOf } from "../../io/arguments.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";

type Verdict =
  | { ok: true; stream: string; events: number; after: Link; head: Link }
  | { ok: false; seq: number; detail: string };

const checkpointLine = z.looseObject({
  type: z.literal("checkpoint"),
  version: z.int(),
  seq: field.ordinal,
  hash: field.digestText,
});

export function verifyCommand(command: Command): void {
  command
    .arguments("<file>")
    .description("Check the chain of a JSON Lines export, offline")
    .addOption(jsonOption())
    .option("--head <hash>", "the hash that its last event must have")
    .action(verify);
}

export async function verify(
  file: string,
  options: SharedOptions & { head?: string },
): Promise<void> {
  const verdict = await verdictOn(file, options.head);
  if (!verdict.ok) process.exitCode = EXIT.failed;
  show(options, verdict, () =>
    verdict.ok
      ? [
          `Events ${verdict.after.seq + 1} to ${verdict.head.seq} of ${verdict.stream} form an unbroken chain.`,
          ...(verdict.after.seq > 0 ? [`  follows  ${verdict.after.hash}`] : []),
          `  head     ${verdict.head.hash}`,
        ]
      : [`The chain is broken. ${verdict.detail}`],
  );
}

async function verdictOn(file: string, wanted: string | undefined): Promise<Verdict> {
  let after = CHAIN_START;
  let head = CHAIN_START;
  let stream: string | undefined;
  for await (const { value, place } of jsonLinesOf(file)) {
    const checkpoint = checkpointLine.safeParse(value).data;
    if (checkpoint && checkpoint.version > 1)
      throw new UsageError(`${file} was written by a newer version. Upgrade stillholds.`);
    if (checkpoint) {
      const { seq, hash } = checkpoint;
      if (head === CHAIN_START) after = head = { seq, hash };
      // Later ones are where exports made with --after were joined.
      else if (seq !== head.seq || hash !== head.hash)
        return {
          ok: false,
          seq: head.seq + 1,
          detail: `${place} does not continue from event ${head.seq}.`,
        };
      continue;
    }
    if (!isEvent(value)) {
      const wrong = historyEvent.safeParse(value).error?.issues[0]?.path.join(".");
      throw new UsageError(
        `${place} is not an event${wrong ? `: its ${wrong} is missing or malformed` : ""}. ` +
          "Give a history export in the format jsonl.",
      );
    }
    const verdict = verifyChain([value], head);
    if (!verdict.ok) return { ...verdict, detail: `${place}: ${verdict.detail}` };
    ({ head } = verdict);
    stream = value.stream;
  }
  if (stream === undefined) throw new UsageError(`${file} holds no events.`);
  if (wanted !== undefined && wanted !== head.hash)
    return {
      ok: false,
      seq: head.seq,
      detail: `It ends at event ${head.seq}, whose hash is not the one given.`,
    };
  return { ok: true, stream, events: head.seq - after.seq, after, head };
}

/** The line itself is hashed, never what a parser makes of it. */
function isEvent(value: unknown): value is z.infer<typeof historyEvent> {
  return historyEvent.safeParse(value).success;
}
