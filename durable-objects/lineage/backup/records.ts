import { BACKUP_PAGE_RECORDS, type BackupRecord } from "#core/schemas/backup.ts";
import { inserter, saver, selecter } from "#platform/object/statements.ts";
import { narrowApprovals } from "../approvals/rows.ts";
import { recallApproval } from "../approvals/upkeep.ts";
import type { LineageContext } from "../context.ts";
import { restoreFact, restoreVersion } from "../facts/store-fact.ts";
import {
  contentOf,
  factEdgesOf,
  findArtifact,
  findCause,
  payloadOf,
  revisionEdgesOf,
} from "../graph/rows.ts";
import * as tables from "../tables.ts";
import { addUsedRequest, usedRequestsAfter } from "./used-requests.ts";

type Position = (string | number)[];

/** The records of one kind that come after a position, each with its own position. */
type Section = (
  context: LineageContext,
  after: Position,
  bounds: { lastFact: number; lastRevision: number },
) => Iterable<[Position, BackupRecord]>;

/** One more than a page takes, so that a section never seems to end where the page does. */
const LIMIT = `limit ${BACKUP_PAGE_RECORDS + 1}`;
const BY_ID = `where id > ? and id <= ? order by id ${LIMIT}`;

const selectLinks = selecter(tables.sourceLinks, `where source > ? order by source ${LIMIT}`);
const selectFacts = selecter(tables.facts, BY_ID);
const selectValue = selecter(tables.factValues, "where fact = ?");
const selectVersions = selecter(
  tables.factVersions,
  `where (fact, generation) > (?, ?) and fact <= ? order by fact, generation ${LIMIT}`,
);
const selectRevisions = selecter(tables.revisions, BY_ID);
const selectArtifacts = selecter(tables.artifacts, `where id > ? order by id ${LIMIT}`);
const selectApprovals = selecter(narrowApprovals, `where id > ? order by id ${LIMIT}`);
const selectOnceKeys = selecter(tables.onceKeys, `where once_key > ? order by once_key ${LIMIT}`);

/**
 * In the order that a restore needs. Links come before copies: if a source is made again meanwhile,
 * new copies under the old link count as changed, where old copies under the new one would not.
 */
export const SECTIONS: Section[] = [
  (context, [after = ""]) =>
    selectLinks(context, after).map((link) => [[link.source], { type: "source", ...link }]),

  function* (context, [after = 0], { lastFact }) {
    for (const { waiver: _, ...fact } of selectFacts(context, after, lastFact)) {
      yield [[fact.id], { type: "fact", ...fact, value: selectValue(context, fact.id)[0]?.value }];
    }
  },

  (context, [fact = 0, generation = 0], { lastFact }) =>
    selectVersions(context, fact, generation, lastFact).map((row) => [
      [row.fact, row.generation],
      { type: "version", ...row },
    ]),

  function* (context, [after = 0], { lastRevision }) {
    for (const { cause, ...row } of selectRevisions(context, after, lastRevision)) {
      yield [
        [row.id],
        {
          type: "revision",
          ...row,
          ...contentOf(context, row),
          stale: cause === null ? undefined : findCause(context, cause),
          payload: payloadOf(context, row),
          facts: factEdgesOf(context, row.id).map(({ child: _, ...edge }) => edge),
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
 * Writes the records of one export into an emptied graph.
 *
 * @param wholeHistory Whether history will bring each artifact forward from where the export left it.
 */
export function recordLoader(context: LineageContext, wholeHistory: boolean) {
  // A cause's id may have been given out again between two pages, so causes are matched by content.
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
        restoreFact(context, record, record.value);
        break;
      case "version":
        restoreVersion(context, record);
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
      case "onceKey":
        insertOnceKey(context, record);
    }
  };
}
