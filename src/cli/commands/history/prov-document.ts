import { closeSync, createReadStream, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { emit, jsonText } from "../../io/output.ts";
import { PROV_KINDS, statementsOf } from "./prov.ts";

/**
 * PROV-JSON groups statements by kind and history comes by time, so each kind is gathered in a file
 * of its own. Only the names of entities and agents are held in memory.
 */
export async function writeProv(events: AsyncIterable<HistoryEvent>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "stillholds-prov-"));
  const files = new Map<string, number>();
  const declared = new Set<string>();
  let relations = 0;
  try {
    for await (const event of events) {
      for (const { kind, id = `_:r${++relations}`, attributes } of statementsOf(event)) {
        if (declared.has(id)) continue;
        if (kind === "entity" || kind === "agent") declared.add(id);
        const file = files.get(kind) ?? openSync(join(folder, kind), "w");
        writeFileSync(
          file,
          `${files.has(kind) ? "," : ""}\n${jsonText(id)}:${jsonText(attributes, 0)}`,
        );
        files.set(kind, file);
      }
    }
    await emit('{"prefix":{"sh":"urn:stillholds:"}');
    for (const kind of PROV_KINDS.filter((one) => files.has(one))) {
      await emit(`,\n"${kind}":{`);
      for await (const chunk of createReadStream(join(folder, kind))) await emit(chunk);
      await emit("}");
    }
    await emit("}\n");
  } finally {
    for (const file of files.values()) closeSync(file);
    rmSync(folder, { recursive: true, force: true });
  }
}
