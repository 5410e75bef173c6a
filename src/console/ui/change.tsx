import type { Change } from "#client/index.ts";
import { describeChange, type Reasons, wordedDenial } from "#core/describe.ts";
import { narrowingTerms } from "#core/describe-approval.ts";
import type { Difference, Narrowing, NarrowingSummary } from "#core/schemas/narrowing.ts";
import { worded } from "#core/synced-claim.ts";
import { useClaimTexts } from "./claim.tsx";
import { Exact } from "./exact.tsx";
import { shorten } from "./text.tsx";

/** A value that serves as its own version has nothing to add to the sentence. */
function differencesOf({ diff = [], pinnedVersion, version }: Change): Difference[] {
  return diff.filter(({ path, from, to }) => path || from !== pinnedVersion || to !== version);
}

interface ChangeProps {
  change: Change;
  /** Give it for a change from history or a list, which lacks the sentence of its claim. */
  lineage?: string;
}

/** A denial's detail from history, with each claim as its sentence. */
export function DenialDetail({ of }: { of: Reasons & { lineage: string } }) {
  return <>{shorten(wordedDenial(of, useClaimTexts(of.lineage)).detail)}</>;
}

/** What moved, as the sentence that stands over its {@link Diff}. */
export function ChangeSentence({ change, lineage }: ChangeProps) {
  const textOf = useClaimTexts(lineage);
  const { pinnedVersion, version, narrowing } = change;
  const sentence = describeChange({
    ...worded(change, textOf),
    diff: undefined,
  });
  // Beside a diff, versions are worth naming only for a whole pin, and if somebody chose them.
  const isBrief = differencesOf(change).length > 0 && (narrowing ?? version?.startsWith("sha256:"));
  const text = isBrief ? sentence.replace(` from ${pinnedVersion} to ${version}`, "") : sentence;
  return <Exact text={shorten(text)} />;
}

/** Each part that differs, before and after. A key that may not read the fact gets no diff. */
export function Diff({ change }: { change: Change }) {
  const differences = differencesOf(change);
  if (differences.length === 0) return null;
  return (
    <ul class="diff" aria-label="Differences">
      {differences.map(({ path, from, to, cut }, index) => (
        <li key={index}>
          {path && <Exact text={path} />}{" "}
          <del class="plain">
            <span class="spoken">was </span>
            <Side value={from} />
          </del>{" "}
          <span aria-hidden="true">→</span>{" "}
          <ins class="warn">
            <span class="spoken">became </span>
            <Side value={to} />
          </ins>{" "}
          {cut && <span class="tag">cut short</span>}
        </li>
      ))}
      {change.diffTruncated && <li class="dim">More differs than is shown.</li>}
    </ul>
  );
}

function Side({ value }: { value: unknown }) {
  return value === undefined ? <i>absent</i> : <Exact text={JSON.stringify(value)} />;
}

export function Changed({ change }: { change: Change }) {
  return (
    <div class="stack">
      <p>
        <ChangeSentence change={change} />
      </p>
      <Diff change={change} />
    </div>
  );
}

/** What a narrow pin depends on. A whole pin draws nothing. */
export function Narrow({ pin }: { pin: Narrowing & NarrowingSummary }) {
  const terms = narrowingTerms(pin);
  if (terms.length === 0) return null;
  return (
    <p class="narrow">
      <span class="tag">narrow</span>{" "}
      <code>
        <Exact text={terms.join("; ")} />
      </code>
    </p>
  );
}
