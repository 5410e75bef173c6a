import type { Context } from "../context.ts";
import { checkView } from "../look.ts";
import type { Predicate } from "../predicates/index.ts";
import type { ClaimRecord } from "../store/record.ts";
import { judge } from "./judge.ts";
import { locate, readSentences, withOtherNames } from "./place.ts";
import { type RulesDocument, readCommitted, readRules } from "./reading/documents.ts";
import { type KindedMention, mentionsIn } from "./reading/mentions.ts";
import type { Sentence } from "./reading/sentences.ts";
import { isOnNames, nameIn } from "./scanned.ts";
import { predicateFor, survey } from "./survey.ts";

type Place = { document: RulesDocument; sentence: Sentence };

/** The rules files as the view has them. Those that git does not track come from the disk. */
async function documentsFor(
  records: readonly ClaimRecord[],
  context: Context,
): Promise<RulesDocument[]> {
  const { tree } = await context.files();
  const named = await Promise.all(records.map(({ source }) => tree.resolve(source?.path ?? "")));
  const paths = [...new Set(named.flatMap((path) => path ?? []))];
  const untracked = paths.filter(
    (path) => !tree.get(path) && readSentences(context.root, path).length > 0,
  );
  const onDisk = await Promise.all(untracked.map((path) => readRules(context, path)));
  return [...(await readCommitted(tree, paths)), ...onDisk.flat()];
}

/** Where a claim's sentence is: as it was in any rules file, or reworded in its own. */
function placeOf(
  record: ClaimRecord,
  documents: RulesDocument[],
  claimed: Set<string>,
): Place | undefined {
  const own = documents.filter(({ path }) => path === record.source?.path);
  for (const document of [...own, ...documents]) {
    const sentence = document.sentences.find(({ text }) => text === record.text);
    if (sentence) return { document, sentence };
  }
  for (const document of own) {
    const free = document.sentences.filter(({ text }) => !claimed.has(text));
    const sentence = withOtherNames(free, record.text) ?? locate(free, record).found[0];
    if (sentence) return { document, sentence };
  }
  return undefined;
}

/** Without history the rules check may not be sure of a dead name, but its claim saw it alive. */
function isStillNamed(predicate: Predicate, mentions: KindedMention[], proposed: Predicate[]) {
  const name = nameIn(predicate);
  const isFound = proposed.some((each) => each.type === predicate.type && nameIn(each) === name);
  const isMeant = ({ name: written, skip }: KindedMention) =>
    !skip &&
    (predicate.type === "file_exists"
      ? `/${predicate.path}`.endsWith(`/${written.replace(/^\.?\/|\/$/g, "")}`)
      : written === name || written.split(/\.|::/).at(-1) === name);
  return !isFound && mentions.some(isMeant);
}

/** What a claim's sentence calls for today, or nothing if the claim is to stay as it is. */
async function rescanOne(
  record: ClaimRecord,
  { document, sentence }: Place,
  mentions: KindedMention[],
  look: Look,
) {
  const { text, line } = sentence;
  const source = { path: document.path, line, quote: text };
  const moved = { ...record, text, source };
  const reworded = text !== record.text;
  if (record.state === "stale" && !reworded) return moved;
  const proposed = await look.propose(mentions);
  const kept: Predicate[] = [];
  /** What failed, and what the reworded sentence names all the same. */
  const stillDead: Predicate[] = [];
  for (const predicate of record.while) {
    if (!isOnNames({ ...moved, while: [predicate] })) continue;
    if (predicate.type === "url_exists") kept.push(predicate);
    else if ((await checkView(predicate, look.context)).result !== "FAIL") kept.push(predicate);
    else if (!reworded) {
      // A function may move, unless its sentence says which file it is in.
      const free =
        predicate.type === "symbol_exists" && !text.includes(predicate.path.replace(/.*\//, ""));
      const same = proposed.find(
        (each) => free && each.type === "symbol_exists" && each.symbol === predicate.symbol,
      );
      kept.push(same ?? predicate);
    } else if (isStillNamed(predicate, mentions, proposed)) stillDead.push(predicate);
  }
  if (!reworded) return { ...moved, while: kept };
  const [fault] = await look.faults(mentions);
  if (fault) return { ...moved, state: "stale" as const, reason: fault };
  const urls = kept.filter(({ type }) => type === "url_exists");
  const predicates = [...(proposed.length > 0 ? [...proposed, ...urls] : kept), ...stillDead];
  if (predicates.length === 0)
    return retired(record, `its sentence in ${source.path} names nothing to watch`);
  return { ...moved, ...NO_FAILURE, state: "verified" as const, while: predicates };
}

interface Look {
  context: Context;
  propose(mentions: KindedMention[]): Promise<Predicate[]>;
  /** Why these names are dead, for those that certainly are. */
  faults(mentions: KindedMention[]): Promise<string[]>;
}

const NO_FAILURE = { reason: undefined, changed: undefined, since: undefined };

const retired = (record: ClaimRecord, reason: string): ClaimRecord => ({
  ...record,
  ...NO_FAILURE,
  state: "invalidated",
  reason,
});

/** Scans the sentences of these claims again. A claim whose sentence is gone is retired. */
export async function rescan(
  unsettled: readonly ClaimRecord[],
  all: readonly ClaimRecord[],
  context: Context,
): Promise<Map<ClaimRecord, ClaimRecord>> {
  const files = await context.files();
  const documents = await documentsFor(unsettled, context);
  const claimed = new Set(all.flatMap(({ source }) => source?.quote ?? []));
  const places = new Map(unsettled.map((record) => [record, placeOf(record, documents, claimed)]));
  const sentences = new Set([...places.values()].map((place) => place?.sentence));
  const mentions = documents
    .flatMap(mentionsIn)
    .filter(({ sentence, kind }) => sentences.has(sentence) && kind.propose && kind.noun !== "url");
  const repository = await survey(mentions, files, context, { proposing: true });
  const { faults, unchecked } = await judge(mentions, files, context);
  const look: Look = {
    context,
    async propose(own) {
      const results = await Promise.all(own.map((each) => predicateFor(each, repository, context)));
      return results.filter((each) => typeof each !== "string");
    },
    faults: async (own) =>
      faults
        .filter(
          ({ mention, fault }) =>
            own.includes(mention) && (fault.certain || mention.name.includes("/")),
        )
        .map(({ mention, fault }) => `${mention.name} ${fault.problem}`),
  };
  const followed = new Map<ClaimRecord, ClaimRecord>();
  for (const [record, place] of places) {
    const own = mentions.filter(({ sentence }) => sentence === place?.sentence);
    if (own.some(({ name }) => unchecked.some((each) => each.name === name))) continue;
    const gone = `its sentence is no longer in ${record.source?.path}`;
    followed.set(record, place ? await rescanOne(record, place, own, look) : retired(record, gone));
  }
  return followed;
}
