import { useEffect, useState } from "preact/hooks";
import { ClaimSentences } from "#client/claim-texts.ts";
import type { Stillholds } from "#client/index.ts";
import { type Named, sentenceOf, type TextOf } from "#core/synced-claim.ts";
import { useSession } from "../session.ts";

const KEEP_MS = 30_000;

interface Shared {
  sentences: ClaimSentences;
  /** Loads take turns, so that all that is drawn together costs one request. */
  loading: Promise<unknown>;
}

const bySession = new WeakMap<Stillholds, Map<string, Shared>>();

function sharedOf(stillholds: Stillholds, lineage: string): Shared {
  const lineages = bySession.get(stillholds) ?? new Map<string, Shared>();
  const shared = lineages.get(lineage) ?? {
    sentences: new ClaimSentences(stillholds.lineage(lineage), KEEP_MS),
    loading: Promise.resolve(),
  };
  bySession.set(stillholds, lineages.set(lineage, shared));
  return shared;
}

/**
 * Gives the sentences of a lineage's claims, and draws the component again when they arrive.
 *
 * @example describeChange(worded(change, useClaimTexts(lineage)))
 */
export function useClaimTexts(lineage: string | undefined): TextOf {
  const { stillholds } = useSession();
  const shared = lineage ? sharedOf(stillholds, lineage) : undefined;
  const [, redraw] = useState({});
  const textOf: TextOf = (claim) => shared?.sentences.textOf(claim);
  const drawn: [Parameters<TextOf>[0], string | undefined][] = [];
  useEffect(() => {
    if (!shared || drawn.length === 0) return;
    shared.loading = shared.loading
      .then(() => shared.sentences.load())
      .then(() => drawn.some(([claim, text]) => textOf(claim) !== text) && redraw({}));
  });
  return (claim) => {
    const text = textOf(claim);
    drawn.push([claim, text]);
    return text;
  };
}

/** Which of a claim's facts this is. */
export function partOfClaim(key: string): string {
  const number = key.split("/")[2];
  return number ? `evidence ${number}` : "state";
}

/** The name of a fact or an artifact. A claim's is its sentence. */
export function Name({ lineage, of }: { lineage: string; of: Named }) {
  const name = of.key ?? of.id;
  const sentence = sentenceOf(of, useClaimTexts(lineage));
  if (sentence === undefined) return <bdi>{name}</bdi>;
  return (
    <>
      <q title={name}>
        <bdi>{sentence}</bdi>
      </q>
      {of.key && <span class="dim"> {partOfClaim(of.key)}</span>}
    </>
  );
}
