import { useRef } from "preact/hooks";
import type { Artifact } from "#client/index.ts";
import { describeChange, describeSuspects } from "#core/describe.ts";
import {
  CLAIM_KIND,
  CLAIM_PREFIX,
  type Named,
  sentenceOf,
  type TextOf,
  worded,
  wordedReason,
} from "#core/synced-claim.ts";
import { to } from "../address.ts";
import { useList } from "../load.ts";
import { Badge } from "../ui/badge.tsx";
import { useClaimTexts } from "../ui/claim.tsx";
import { Links } from "../ui/links.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Command, shorten } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { TabProps } from "./tab.ts";

/** A list does not say why a claim is suspect, so each such claim costs a request. */
const CLAIMS_AT_ONCE = 25;

/** A claim that fails by itself is not named again beside its own sentence. */
function reasonOf(
  { id, cause, suspect = [] }: Pick<Artifact, "id" | "cause" | "suspect">,
  textOf: TextOf,
): string | undefined {
  const isOwn = ({ claim }: Named) => claim !== undefined && CLAIM_PREFIX + claim.id === id;
  if (cause) {
    const change = worded(cause, textOf);
    return (isOwn(change) && change.claim?.why) || describeChange(change);
  }
  const own = suspect.find(isOwn);
  return own ? wordedReason(own.cause, textOf) : suspect[0] && describeSuspects(suspect);
}

export function ClaimsTab({ lineage, query }: TabProps) {
  const failing = query.get("show") === "failing";
  const textOf = useClaimTexts(lineage.name);
  const doubts = useRef(new Map<string, Artifact["suspect"]>()).current;
  const listed = useList(
    [failing],
    async function* (options) {
      for await (const claim of lineage.artifacts.list({ kind: CLAIM_KIND }, options)) {
        if (failing && (claim.status === "fresh" || claim.retiredAt)) continue;
        const name = JSON.stringify(claim);
        if (claim.status === "suspect" && !doubts.has(name))
          doubts.set(name, (await lineage.artifacts.get(claim, options)).suspect);
        yield { ...claim, suspect: doubts.get(name) };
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
              <bdi>{sentenceOf(claim, textOf) ?? claim.id}</bdi>
            </a>
          ),
          Status: ({ status, retiredAt }) => <Badge status={retiredAt ? "retired" : status} />,
          Why: (claim) => shorten(reasonOf(claim, textOf) ?? ""),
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
