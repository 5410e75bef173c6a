import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { FactRef, RevisionRef } from "#client/index.ts";
import { shellLine } from "#core/shell-line.ts";
import type { Named } from "#core/synced-claim.ts";
import { to } from "../address.ts";
import { Name } from "./claim.tsx";
import { Exact } from "./exact.tsx";
import { Icon } from "./icon.tsx";
import { Time } from "./time.tsx";

const COPIED_MS = 1500;

/** Cuts digests and commit ids, wherever they stand in a text, to a length that can be read. */
export const shorten = (text: string) =>
  text.replace(/\b(?:sha256:|(?=[0-9a-f]{40}))([0-9a-f]{10})[0-9a-f]+\b/g, "$1");

export const count = (n: number, thing: string) =>
  `${n.toLocaleString("en")} ${thing}${n === 1 ? "" : "s"}`;

export function Short({ text }: { text: string }) {
  return <code title={text}>{shorten(text)}</code>;
}

export function Copy({ text, what }: { text: string; what: string }) {
  const [copied, setCopied] = useState(false);
  // A page served over plain HTTP has no clipboard.
  if (!navigator.clipboard) return null;
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, COPIED_MS, false);
  };
  return (
    <button
      type="button"
      class="quiet"
      aria-label={copied ? "Copied" : `Copy ${what}`}
      onClick={copy}
    >
      <Icon name={copied ? "good" : "copy"} />
    </button>
  );
}

export function Digest({ text }: { text: string }) {
  return (
    <span class="together">
      <Short text={text} />
      <Copy text={text} what="the digest" />
    </span>
  );
}

export function Command({ words }: { words: string[] }) {
  return <CommandLine line={shellLine(["stillholds", ...words])} />;
}

export function CommandLine({ line }: { line: string }) {
  return (
    <span class="command">
      <code>{line}</code>
      <Copy text={line} what="the command" />
    </span>
  );
}

export function Json({ label, value }: { label: ComponentChildren; value: unknown }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {open && <pre>{JSON.stringify(value, null, 2)}</pre>}
    </details>
  );
}

export function RevisionLink({ lineage, id, revision }: RevisionRef & { lineage: string }) {
  return (
    <a class="name" href={to.artifact(lineage, { id, revision })}>
      <Name lineage={lineage} of={{ id, revision }} />
      <span class="dim">@{revision}</span>
    </a>
  );
}

export function FactLink({ lineage, fact }: { lineage: string; fact: FactRef & Named }) {
  return (
    <a class="name" href={to.fact(lineage, fact)}>
      {fact.source && <span class="dim">{fact.source} / </span>}
      <Name lineage={lineage} of={fact} />
    </a>
  );
}

/** Labelled values. One with nothing to show is left out. */
export function Fields({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="fields">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function EffectName({ of }: { of: { operation: string; target: string } }) {
  return (
    <>
      <Exact text={of.operation} /> <span class="dim">on</span> <Exact text={of.target} />
    </>
  );
}

/** A decision goes by its time, which says more to a reader than its id. */
export function DecisionLink({ id, at }: { id: string; at: string }) {
  return (
    <a href={to.explain(id)} title={`Explain ${id}`}>
      <Time at={at} exact />
    </a>
  );
}
