import { useRef } from "preact/hooks";
import type { Artifact, ArtifactSummary, CallOptions } from "#client/index.ts";
import { describeChange, describeSuspects } from "#core/describe.ts";
import { CLAIM_KIND } from "#core/synced-claim.ts";
import { to } from "../address.ts";
import { useList } from "../load.ts";
import { Badge } from "../ui/badge.tsx";
import { Links } from "../ui/links.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Command, shorten } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { TabProps } from "./tab.ts";

/** A list has no payloads, so the text of each claim costs a request. */
const CLAIMS_AT_ONCE = 25;

type Claim = ArtifactSummary & { text: string; reason: string | undefined };

function textOf({ id, payload }: Artifact): string {
  const text = payload instanceof Object && "text" in payload ? payload.text : undefined;
  return typeof text === "string" ? text : id;
}

export function ClaimsTab({ lineage, query }: TabProps) {
  const failing = query.get("show") === "failing";
  const known = useRef(new Map<string, Claim>()).current;
  const describe = async (summary: ArtifactSummary, options: CallOptions): Promise<Claim> => {
    const claim = await lineage.artifacts.get(summary, options);
    const { cause, suspect } = claim;
    // Sync withdraws the fact of a predicate that failed, and leaves the reason on the fact.
    const withdrawn = cause?.reason === "revoked" && !cause.source ? cause.key : undefined;
    const fact = withdrawn ? await lineage.facts.get(withdrawn, options) : undefined;
    const doubts = suspect?.[0] && describeSuspects(suspect);
    return {
      ...claim,
      text: textOf(claim),
      reason: fact?.cause ?? (cause ? describeChange(cause) : doubts),
    };
  };
  const listed = useList(
    [failing],
    async function* (options) {
      for await (const summary of lineage.artifacts.list({ kind: CLAIM_KIND }, options)) {
        if (failing && (summary.status === "fresh" || summary.retiredAt)) continue;
        const name = JSON.stringify(summary);
        const claim = known.get(name) ?? (await describe(summary, options));
        known.set(name, claim);
        yield claim;
      }
    },
    { rows: CLAIMS_AT_ONCE },
  );
  const links = [
    { text: "All", href: to.lineage(lineage.name, "claims"), current: !failing },
    {
      text: "Stale or suspect",
      href: to.lineage(lineage.name, "claims", { show: "failing" }),
      current: failing,
    },
  ];
  return (
    <>
      <Links label="Claims" look="choices" links={links} />
      <List
        label="Claims"
        listed={listed}
        keyOf={({ id }) => id}
        columns={{
          Claim: (claim) => (
            <a class="name" href={to.artifact(lineage.name, claim)}>
              <bdi>{claim.text}</bdi>
            </a>
          ),
          Status: ({ status, retiredAt }) => <Badge status={retiredAt ? "retired" : status} />,
          Why: ({ reason }) => reason && shorten(reason),
          Published: ({ publishedAt }) => <Time at={publishedAt} />,
        }}
        empty={
          failing ? (
            <Empty title="No claim is stale or suspect" />
          ) : (
            <Empty title="No claims have been synced">
              <p>Run this in a repository that has claims.</p>
              <Command words={["sync", "--lineage", lineage.name]} />
            </Empty>
          )
        }
      />
    </>
  );
}
