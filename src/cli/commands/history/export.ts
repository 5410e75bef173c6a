import type { Command } from "commander";
import type { Transport } from "#client/transport.ts";
import type { Link } from "#core/chain.ts";
import type { HistoryEvent, HistoryPage } from "#core/schemas/history.ts";
import { UsageError } from "../../io/errors.ts";
import {
  formatOption,
  jsonOption,
  lineageOption,
  parseCount,
  type SharedOptions,
} from "../../io/options.ts";
import { emitJson, tell } from "../../io/output.ts";
import { connect, lineageOf } from "../../io/service.ts";
import { writeProv } from "./prov-document.ts";

interface Options extends SharedOptions {
  source?: string;
  format: "jsonl" | "prov";
  after?: number;
}

/** The first line of an export that does not begin with event 1. */
export interface CheckpointLine extends Link {
  type: "checkpoint";
  version: 1;
  stream: string;
}

const PAGE_EVENTS = 1000;

export function exportCommand(command: Command): void {
  command
    .description("Print a lineage's or a source's history")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .option("--source <name>", "a source's, not a lineage's")
    .addOption(formatOption(["jsonl", "prov"], "JSON Lines, or W3C PROV-JSON"))
    .option("--after <seq>", "start after this event", parseCount)
    .action(exportHistory);
}

async function exportHistory(options: Options): Promise<void> {
  const { source, format, after = 0 } = options;
  const owner = source === undefined ? lineageOf(options) : connect().source(source);
  const events = eventsOf(owner, after);
  if (format === "prov") return writeProv(events);
  let first = true;
  for await (const event of events) {
    if (first && event.seq > 1) {
      const { stream, seq, prevHash: hash } = event;
      const line: CheckpointLine = { type: "checkpoint", version: 1, stream, seq: seq - 1, hash };
      await emitJson(line);
    }
    first = false;
    await emitJson(event);
  }
}

/** Stops at a hole, so that history which D1 has lost never passes for history that retention dropped. */
async function* eventsOf(
  { transport, base }: { transport: Transport; base: string },
  from: number,
): AsyncGenerator<HistoryEvent, void> {
  for (let after: number | null = from; after !== null; ) {
    const page: HistoryPage = await transport.get(`${base}/history`, { after, limit: PAGE_EVENTS });
    if (page.checkpoint && after !== from)
      throw new UsageError("Retention overtook the export. Run it again.");
    if (page.checkpoint) tell(`note: events up to ${page.checkpoint.seq} are no longer kept.`);
    let seq = page.checkpoint?.seq ?? after;
    for (const event of page.events) {
      if (event.seq !== ++seq)
        throw new UsageError(`D1 lacks event ${seq}. Go on with --after ${event.seq - 1}.`);
      yield event;
    }
    after = page.next;
  }
}
