import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { StillholdsError } from "#client/error.ts";
import type { CallOptions, Stillholds } from "#client/index.ts";
import { DENIALS } from "#core/codes.ts";
import type { DecisionRecord } from "#core/schemas/audit.ts";
import { to } from "../address.ts";
import { Verdict } from "../lineage/decisions.tsx";
import { checkReceipt } from "../lineage/receipt-check.tsx";
import { useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { DenialDetail, Narrow } from "../ui/change.tsx";
import { Notice, Show } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Digest, FactLink, Fields, Json, RevisionLink, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { Aftermath } from "./aftermath.tsx";
import { Terms } from "./terms.tsx";

/** History does not change, but an outcome may still be added to it. */
const REFRESH_MS = 60_000;
const PAGE_ROWS = 100;

async function explain(stillholds: Stillholds, id: string, options: CallOptions) {
  const explanation = await stillholds.operations.explain(id, options);
  const { allowed, precondition, leaseId, type } = explanation.decision;
  const lineage = stillholds.lineage(explanation.decision.lineage);
  const fenced = allowed && precondition && leaseId && type !== "validation.passed";
  const attempt = fenced ? (await lineage.attempts.find(leaseId, options))?.attempt : undefined;
  const check =
    attempt?.state === "committed"
      ? await checkReceipt(
          lineage,
          attempt,
          await stillholds.adapters.signingKeys(options),
          options,
        )
      : undefined;
  return { ...explanation, attempt, check };
}

/** The artifact of the claim that a fact would belong to. */
const claimOf = ({ key }: { key: string }) => key.split("/", 2).join("/");

/** @param props.otherwise Drawn if history has no such decision. */
export function Explanation({ id, otherwise }: { id: string; otherwise(why: string): VNode }) {
  const { stillholds } = useSession();
  const loaded = useLoad([id], (options) => explain(stillholds, id, options), {
    everyMs: REFRESH_MS,
  });
  const [shown, setShown] = useState(PAGE_ROWS);
  const { error } = loaded;
  if (error instanceof StillholdsError && error.code === "decision_not_found")
    return otherwise(error.message);
  return (
    <Show loaded={loaded}>
      {({ decision, facts, revisions, complete, events, attempt, check }) => {
        const { lineage } = decision;
        return (
          <>
            <Remarks decision={decision} />
            {!complete && (
              <Notice tone="warn" title="History lacks part of what this rested on">
                <p>The lists below are incomplete.</p>
              </Notice>
            )}
            <div class="cards">
              <Summary decision={decision} />
              <Terms decision={decision} />
              {decision.allowed && (
                <Aftermath decision={decision} attempt={attempt} check={check} />
              )}
            </div>
            <h2>Facts, as they were pinned</h2>
            {facts.length === 0 ? (
              <p class="dim">None.</p>
            ) : (
              <Table<(typeof facts)[number]>
                label="Pinned facts"
                rows={facts.slice(0, shown)}
                keyOf={(fact) => JSON.stringify(fact)}
                columns={{
                  Fact: (fact) => (
                    <>
                      <FactLink
                        lineage={lineage}
                        fact={{
                          ...fact,
                          revision:
                            fact.pinnedBy.id === claimOf(fact) ? fact.pinnedBy.revision : undefined,
                        }}
                      />{" "}
                      {!fact.required && <span class="tag">optional</span>}
                      <Narrow pin={fact} />
                    </>
                  ),
                  Version: ({ version }) => version && <Short text={version} />,
                  Generation: ({ generation }) => generation,
                  ...(facts.some(({ judgedOn }) => judgedOn) && {
                    "Last judged on": ({ judgedOn }) =>
                      judgedOn && (
                        <>
                          <Short text={judgedOn.version} />{" "}
                          <span class="dim">
                            {judgedOn.generation === undefined
                              ? "as the caller read it"
                              : `generation ${judgedOn.generation}`}
                          </span>
                        </>
                      ),
                  }),
                  Digest: ({ digest }) => digest && <Digest text={digest} />,
                  "Pinned by": ({ pinnedBy }) => <RevisionLink lineage={lineage} {...pinnedBy} />,
                }}
              />
            )}
            <h2>Revisions it rested on</h2>
            <Table
              label="Revisions"
              rows={revisions.slice(0, shown)}
              keyOf={({ closureDigest }) => closureDigest}
              columns={{
                Revision: ({ artifact }) => <RevisionLink lineage={lineage} {...artifact} />,
                Kind: ({ kind }) => kind,
                Completeness: ({ completeness }) => completeness,
                Published: ({ publishedAt }) => <Time at={publishedAt} exact />,
                By: ({ publishedBy }) => <bdi>{publishedBy.name}</bdi>,
              }}
            />
            {Math.max(facts.length, revisions.length) > shown && (
              <p class="more">
                <button type="button" onClick={() => setShown(shown + PAGE_ROWS)}>
                  Show more of the {facts.length} pins and {revisions.length} revisions
                </button>
              </p>
            )}
            <Json label="The events in history" value={events} />
          </>
        );
      }}
    </Show>
  );
}

function Remarks({ decision }: { decision: DecisionRecord }) {
  const { code, artifact, usedBy, waivers = [], lineage, shadow, wouldDeny = [] } = decision;
  return (
    <>
      {code && (
        <Notice tone="bad" title={code}>
          <p>
            <DenialDetail of={decision} />
          </p>
          <p class="dim">{DENIALS[code]}</p>
          {decision.changed && (
            <a
              href={to.lineage(lineage, "redo", {
                artifact: artifact.id,
                revision: artifact.revision,
              })}
            >
              See the reconciliation plan
            </a>
          )}
          {usedBy && <a href={to.explain(usedBy)}>See the decision that used it</a>}
        </Notice>
      )}
      {shadow && (
        <Notice tone="warn" title="The caller was in shadow mode">
          <p>It would run the effect even if it was denied.</p>
        </Notice>
      )}
      {wouldDeny.map(({ rule, code }) => (
        <Notice
          key={`${rule}/${code}`}
          tone="warn"
          title={`The shadow rule ${rule} would have denied this`}
        >
          <p>
            <code>{code}</code> {DENIALS[code]}
          </p>
        </Notice>
      ))}
      {waivers.map((waiver) => (
        <Notice
          key={`${waiver.source}/${waiver.key}`}
          tone="warn"
          title="A suspect fact passed under a waiver"
        >
          <p>
            <FactLink lineage={lineage} fact={waiver} />, waived by <bdi>{waiver.by.name}</bdi>{" "}
            until <Time at={waiver.until} exact />: {waiver.reason}
          </p>
        </Notice>
      ))}
    </>
  );
}

function Summary({ decision }: { decision: DecisionRecord }) {
  const { lineage, key, evidence, reference, readCount } = decision;
  return (
    <section class="card">
      <h2 class="line">
        Decision <Verdict decision={decision} />
      </h2>
      <Fields
        of={{
          Time: <Time at={decision.at} exact />,
          Key: (
            <>
              <bdi>{key.name}</bdi> {key.id !== key.name && <code class="dim">{key.id}</code>}
            </>
          ),
          Lineage: <a href={to.lineage(lineage)}>{lineage}</a>,
          Artifact: <RevisionLink lineage={lineage} {...decision.artifact} />,
          Operation: decision.operation,
          Target: decision.target,
          Effect: <Digest text={decision.effectDigest} />,
          Assurance: decision.assurance,
          Evidence: evidence && (
            <>
              Read by {evidence.authority} at <Time at={evidence.observedAt} exact />
            </>
          ),
          "Facts read again": readCount || undefined,
          Reference: reference && <a href={to.explain(reference)}>{reference}</a>,
          Trace: decision.traceparent && <code>{decision.traceparent}</code>,
          "Once key": decision.onceKey,
          Lease: decision.leaseId && <code>{decision.leaseId}</code>,
        }}
      />
    </section>
  );
}
