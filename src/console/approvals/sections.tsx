import { useState } from "preact/hooks";
import type { ApprovalDetail, ApprovalFact } from "#client/index.ts";
import { WHY_NO_VALUE } from "#core/describe-approval.ts";
import { UNSEEN } from "#core/unseen.ts";
import { to } from "../address.ts";
import { Badge } from "../ui/badge.tsx";
import { Narrow } from "../ui/change.tsx";
import { partOfClaim } from "../ui/claim.tsx";
import { Exact, ExactJson, Quote } from "../ui/exact.tsx";
import { Notice } from "../ui/states.tsx";
import { count, Digest, Fields, RevisionLink, Short } from "../ui/text.tsx";
import { duration, Time } from "../ui/time.tsx";

/** A longer value starts folded, or it would push the decision far down the page. */
const UNFOLDED_CHARS = 600;

export function Effect(approval: ApprovalDetail) {
  const { effect, operation, target, deduplicatesForMs } = approval;
  return (
    <section class="card effect" aria-label="Effect">
      <h2>The exact effect</h2>
      <Fields of={{ Operation: <Exact text={operation} />, Target: <Exact text={target} /> }} />
      {effect === undefined ? (
        <p class="dim">The request has ended, and only the effect's digest is kept.</p>
      ) : (
        <ExactJson value={effect} />
      )}
      {JSON.stringify([operation, target, effect]).search(UNSEEN) >= 0 && (
        <Notice tone="warn" title="It holds characters that would not be seen">
          <p>Each is marked, and written as its code.</p>
        </Notice>
      )}
      {deduplicatesForMs !== undefined && (
        <Notice tone="warn" title={`It may be sent again for ${duration(deduplicatesForMs)}`}>
          <p>The asker says that the target runs it only once. Approving accepts that.</p>
        </Notice>
      )}
    </section>
  );
}

export function Summary({ summary, askedBy }: ApprovalDetail) {
  if (!summary) return null;
  return (
    <section class="words" aria-label="The asker's words">
      <h2>
        What <Exact text={askedBy.name} /> says
      </h2>
      <Quote text={summary} />
      <p class="dim small">These are the asker's own words. Nothing checks them.</p>
    </section>
  );
}

export function Signed(props: {
  did: string;
  by: { name: string };
  at: string;
  note?: string | undefined;
}) {
  return (
    <div class="signed">
      <p>
        {props.did} by{" "}
        <b>
          <Exact text={props.by.name} />
        </b>{" "}
        <span class="dim">
          <Time at={props.at} exact />
        </span>
      </p>
      {props.note && <Quote text={props.note} />}
    </div>
  );
}

export function Earlier({ earlier }: ApprovalDetail) {
  if (earlier.length === 0) return null;
  return (
    <section class="card">
      <h2>Earlier requests for this effect</h2>
      <ul class="entries" aria-label="Earlier requests">
        {earlier.map(({ id, lineage, state, ended, askedAt }) => (
          <li key={id}>
            <p class="line">
              <a href={to.approval(lineage, id)}>
                Asked <Time at={askedAt} />
              </a>
              <Badge status={state} />
            </p>
            {ended && state !== "used" && (
              <Signed did={state === "rejected" ? "Rejected" : "Withdrawn"} {...ended} />
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Facts({ facts, factsTruncated }: ApprovalDetail) {
  return (
    <section class="card">
      <h2>What it rests on</h2>
      {facts.length > 0 && (
        <>
          <p class="dim small">Each value is the one that the plan was made on.</p>
          <ul class="entries" aria-label="Facts">
            {facts.map((fact) => (
              <Fact
                key={JSON.stringify([fact.source, fact.key, fact.generation, fact.narrowing])}
                fact={fact}
              />
            ))}
          </ul>
        </>
      )}
      {factsTruncated && <Notice tone="warn" title="This list is not complete" />}
      {facts.length === 0 && !factsTruncated && (
        <Notice tone="warn" title="No fact, so no change to one will void this request" />
      )}
    </section>
  );
}

function Fact({ fact }: { fact: ApprovalFact }) {
  const { source, key, version, status, narrowing, noValue, value, claim } = fact;
  return (
    <li>
      <p class="line">
        <span class="name">
          {source && <span class="dim">{source} / </span>}
          {claim?.text ? (
            <>
              <q title={key}>
                <Exact text={claim.text} />
              </q>{" "}
              <span class="dim">{partOfClaim(key)}</span>
            </>
          ) : (
            <Exact text={key} />
          )}
        </span>
        {version && !claim && (
          <span class="dim">
            <Short text={version} />
          </span>
        )}
        {!narrowing && <span class="tag">pinned whole</span>}
        {status === "suspect" ? (
          <Badge status="suspect, waiting" tone="warn" />
        ) : (
          <Badge status={status} />
        )}
      </p>
      <Narrow pin={fact} />
      {noValue ? <p class="dim">{WHY_NO_VALUE[noValue]}</p> : <Value value={value} />}
    </li>
  );
}

function Value({ value }: { value: unknown }) {
  const [open, setOpen] = useState(false);
  const { length } = JSON.stringify(value);
  if (length <= UNFOLDED_CHARS) return <ExactJson value={value} />;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>The value, of {count(length, "character")}</summary>
      {open && <ExactJson value={value} />}
    </details>
  );
}

/** @param props.withLinks Whether the key can open the other pages. */
export function Particulars(props: { approval: ApprovalDetail; withLinks: boolean }) {
  const { approval, withLinks } = props;
  const { lineage, artifact, askedBy, publishedBy, usedBy, leaseId, ended } = approval;
  return (
    <section class="card" aria-label="Request">
      <h2>Request</h2>
      <Fields
        of={{
          Lineage: withLinks ? <a href={to.lineage(lineage)}>{lineage}</a> : lineage,
          Plan: withLinks ? (
            <RevisionLink lineage={lineage} {...artifact} />
          ) : (
            <Exact text={`${artifact.id}@${artifact.revision}`} />
          ),
          "Published by": <Exact text={publishedBy.map(({ name }) => name).join(", ")} />,
          "Asked by": <Exact text={askedBy.name} />,
          Asked: <Time at={approval.askedAt} exact />,
          Expires: !ended && <Time at={approval.expiresAt} exact />,
          Ended: ended && <Time at={ended.at} exact />,
          "Used by": usedBy && (withLinks ? <a href={to.explain(usedBy)}>{usedBy}</a> : usedBy),
          Lease: leaseId && <code>{leaseId}</code>,
          Digest: <Digest text={approval.effectDigest} />,
          Id: <code>{approval.id}</code>,
        }}
      />
    </section>
  );
}
