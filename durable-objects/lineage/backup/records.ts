import { BACKUP_PAGE_RECORDS, type BackupRecord } from "#core/schemas/backup.ts";
import { remembered } from "#platform/object/remembered.ts";
import { inserter, nextId, saver, scalar, selecter } from "#platform/object/statements.ts";
import { narrowApprovals } from "../approvals/rows.ts";
import { recallApproval } from "../approvals/upkeep.ts";
import { addProtectedFact } from "../attempts/protected-facts.ts";
import { protectedFacts } from "../attempts/tables.ts";
import type { LineageContext } from "../context.ts";
import { factById } from "../facts/rows.ts";
import { restoreFact, restoreVersion } from "../facts/store-fact.ts";
import { PINNED_VERSION, storedValue } from "../facts/values.ts";
import {
  contentOf,
  factEdgesOf,
  findArtifact,
  findCause,
  payloadOf,
  revisionEdgesOf,
} from "../graph/rows.ts";
import { insertPin } from "../pins/rows.ts";
import * as tables from "../tables.ts";
import { addUsedRequest, usedRequestsAfter } from "./used-requests.ts";

type Position = (string | number)[];

/** The records of one kind that come after a position, each with its own position. */
type Section = (
  context: LineageContext,
  after: Position,
  bounds: { lastFact: number; lastRevision: number },
  /** Whether the caller may see the values of this source. Empty names the lineage itself. */
  showsValues: (source: string) => boolean,
) => Iterable<[Position, BackupRecord]>;

/** One more than a page takes, so that a section never seems to end where the page does. */
const LIMIT = `limit ${BACKUP_PAGE_RECORDS + 1}`;
const BY_ID = `where id > ? and id <= ? order by id ${LIMIT}`;

const selectLinks = selecter(tables.sourceLinks, `where source > ? order by source ${LIMIT}`);
const selectFacts = selecter(tables.facts, BY_ID);
const VERSIONS = `select v.fact, v.generation, v.version, v.digest, v.value is not null and ${PINNED_VERSION} as kept
  from fact_versions v where (fact, generation) > (?, ?) and fact <= ? order by fact, generation ${LIMIT}`;
type Version = {
  fact: number;
  generation: number;
  version: string;
  digest: string | null;
  kept: number;
};
const selectPins = selecter(
  tables.narrowPins,
  `where (fact, generation, narrowing, serial) > (?, ?, ?, ?) and fact <= ?
   order by fact, generation, narrowing, serial limit 1`,
);
const selectRevisions = selecter(tables.revisions, BY_ID);
const selectArtifacts = selecter(tables.artifacts, `where id > ? order by id ${LIMIT}`);
const selectApprovals = selecter(narrowApprovals, `where id > ? order by id ${LIMIT}`);
const selectProtected = selecter(
  protectedFacts,
  `where (source, key, decision_id) > (?, ?, ?) order by source, key, decision_id ${LIMIT}`,
);
const selectOnceKeys = selecter(tables.onceKeys, `where once_key > ? order by once_key ${LIMIT}`);

/**
 * In the order that a restore needs. Links come before copies: if a source is made again meanwhile,
 * new copies under the old link count as changed, where old copies under the new one would not.
 */
export const SECTIONS: Section[] = [
  (context, [after = ""]) =>
    selectLinks(context, after).map((link) => [[link.source], { type: "source", ...link }]),

  function* (context, [after = 0], { lastFact }, showsValues) {
    for (const { waiver: _, ...fact } of selectFacts(context, after, lastFact)) {
      const value = showsValues(fact.source)
        ? storedValue(context, fact, fact.generation)
        : undefined;
      yield [[fact.id], { type: "fact", ...fact, value }];
    }
  },

  function* (context, [after = 0, generation = 0], { lastFact }, showsValues) {
    const rows = context.sql.exec<Version>(VERSIONS, after, generation, lastFact).toArray();
    for (const { kept, ...row } of rows) {
      const fact = kept ? factById(context, row.fact) : undefined;
      const value =
        fact && showsValues(fact.source) ? storedValue(context, fact, row.generation) : undefined;
      yield [[row.fact, row.generation], { type: "version", ...row, value }];
    }
  },

  // Pins come before revisions, so that none which an exported revision lists has been swept.
  function* (context, position, { lastFact }) {
    // One at a time, since each may be large.
    for (let after = position.length > 0 ? position : [0, 0, "", 0]; ; ) {
      const [pin] = selectPins(context, ...after, lastFact);
      if (!pin) return;
      after = [pin.fact, pin.generation, pin.narrowing, pin.serial];
      yield [after, { type: "pin", ...pin }];
    }
  },

  function* (context, [after = 0], { lastRevision }) {
    for (const { cause, ...row } of selectRevisions(context, after, lastRevision)) {
      const content = contentOf(context, row);
      const stale = cause === null ? undefined : findCause(context, cause);
      // What only narrow pins use is left out without them, so that older versions can read the export.
      yield [
        [row.id],
        {
          type: "revision",
          ...row,
          ...content,
          narrow: content.narrow || undefined,
          stale: stale && { ...stale, narrowing: stale.narrowing ?? undefined },
          payload: payloadOf(context, row),
          facts: factEdgesOf(context, row.id).map(({ child: _, ...edge }) => ({
            ...edge,
            pins: edge.pins ?? undefined,
          })),
          parents: revisionEdgesOf(context, row.id).map(({ child: _, ...edge }) => edge),
        },
      ];
    }
  },

  (context, [after = ""]) =>
    selectArtifacts(context, after).map((head) => [[head.id], { type: "artifact", ...head }]),

  (context, [after = ""]) =>
    selectOnceKeys(context, after).map((use) => [[use.onceKey], { type: "onceKey", ...use }]),

  (context, [after = ""]) =>
    usedRequestsAfter(context, after, BACKUP_PAGE_RECORDS + 1).map((use) => [
      [use.requestKey],
      { type: "request", ...use },
    ]),

  (context, [after = 0]) =>
    selectApprovals(context, after).map((row) => [
      [row.id],
      { type: "approval", approval: row.record },
    ]),

  (context, [source = "", key = "", decisionId = ""]) =>
    selectProtected(context, source, key, decisionId).map((row) => [
      [row.source, row.key, row.decisionId],
      { type: "protected", ...row },
    ]),
];

const insertLink = inserter(tables.sourceLinks);
const insertCause = inserter(tables.causes);
const insertRevision = inserter(tables.revisions);
const insertContent = inserter(tables.contents);
const insertPayload = inserter(tables.payloads);
const insertFactEdge = inserter(tables.factEdges);
const insertRevisionEdge = inserter(tables.revisionEdges);
const saveArtifact = saver(tables.artifacts);
const insertOnceKey = inserter(tables.onceKeys, "on conflict do nothing");

/**
 * A cause's id may have been given out again between two pages, so causes are matched by content.
 * A restart between two steps only stores one twice.
 */
const loadedCauses = remembered(() => new Map<string, number>());

/**
 * Writes the records of one export into an emptied graph.
 *
 * @param wholeHistory Whether history will bring each artifact forward from where the export left it.
 */
export function recordLoader(context: LineageContext, wholeHistory: boolean) {
  const causes = loadedCauses(context);
  const causeId = (cause: typeof tables.causes.$inferInsert) => {
    const name = JSON.stringify(cause);
    const id = causes.get(name) ?? nextId(context, tables.causes);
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
        restoreFact(context, record, record.value);
        break;
      case "version":
        restoreVersion(context, record);
        break;
      case "pin":
        restorePin(context, record);
        break;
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
      case "request":
        addUsedRequest(context, record);
        break;
      case "approval":
        recallApproval(context, record.approval);
        break;
      case "protected":
        addProtectedFact(context, record);
        break;
      case "onceKey":
        insertOnceKey(context, record);
    }
  };
}

/** A pin may have been exported later than its fact, and so know of generations that the fact has not reached. */
function restorePin(context: LineageContext, pin: tables.PinRow): void {
  const reached = scalar(context, "select generation from facts where id = ?", pin.fact) ?? -1;
  if (pin.since > reached) return;
  const waits = pin.judgedTo !== null && pin.judgedTo < reached;
  insertPin(context, { ...pin, judgedTo: waits ? pin.judgedTo : null });
}
