import type { BackupRecord } from "#core/schemas/backup.ts";
import { inserter, saver, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findArtifact } from "../graph/rows.ts";
import * as tables from "../tables.ts";

const insertLink = inserter(tables.sourceLinks);
const insertFact = inserter(tables.facts);
const insertValue = inserter(tables.factValues);
const insertVersion = inserter(tables.factVersions);
const insertCause = inserter(tables.causes);
const insertRevision = inserter(tables.revisions);
const insertContent = inserter(tables.contents);
const insertPayload = inserter(tables.payloads);
const insertFactEdge = inserter(tables.factEdges);
const insertRevisionEdge = inserter(tables.revisionEdges);
const saveArtifact = saver(tables.artifacts);
const insertOnceKey = inserter(tables.onceKeys, "on conflict do nothing");

/**
 * Writes the records of one export into an emptied graph.
 *
 * @param wholeHistory Whether history will bring each artifact forward from where the export left it.
 */
export function recordLoader(context: LineageContext, wholeHistory: boolean) {
  // A cause's id may have been given out again between two pages, so the whole cause names it.
  const causes = new Map<string, number>();
  const causeId = (cause: tables.CauseRow) => {
    const name = JSON.stringify(cause);
    const id = causes.get(name) ?? causes.size + 1;
    if (!causes.has(name)) insertCause(context, { ...cause, id });
    causes.set(name, id);
    return id;
  };

  return (record: BackupRecord): void => {
    switch (record.type) {
      case "source":
        insertLink(context, record);
        break;
      case "fact":
        insertFact(context, record);
        if (record.value !== undefined)
          insertValue(context, { fact: record.id, value: record.value });
        break;
      case "version": {
        const reached = scalar(context, "select generation from facts where id = ?", record.fact);
        if (record.generation <= (reached ?? -1)) insertVersion(context, record);
        break;
      }
      case "revision":
        insertRevision(context, { ...record, cause: record.stale && causeId(record.stale) });
        insertContent(context, record);
        insertPayload(context, record);
        for (const edge of record.facts) insertFactEdge(context, { ...edge, child: record.id });
        for (const edge of record.parents)
          insertRevisionEdge(context, { ...edge, child: record.id });
        break;
      case "artifact":
        if (wholeHistory || record.latest >= (findArtifact(context, record.id)?.latest ?? 0))
          saveArtifact(context, record);
        break;
      case "onceKey":
        insertOnceKey(context, record);
    }
  };
}
