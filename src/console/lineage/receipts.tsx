import { useRef } from "preact/hooks";
import type { KeySet } from "#client/index.ts";
import { to } from "../address.ts";
import { useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { DecisionLink, EffectName, Short } from "../ui/text.tsx";
import {
  checkReceipt,
  type ReceiptCheck,
  SaveReceipt,
  Signature,
  witnessOf,
} from "./receipt-check.tsx";
import type { TabProps } from "./tab.ts";

/** Each costs a request. */
const RECEIPTS_AT_ONCE = 20;

export function ReceiptsTab({ lineage }: TabProps) {
  const { adapters } = useSession().stillholds;
  const checks = useRef(new Map<string, ReceiptCheck>()).current;
  const listed = useList(
    [],
    async function* (options) {
      let keys: KeySet | undefined;
      for await (const attempt of lineage.attempts.list({ state: "committed" }, options)) {
        let check = checks.get(attempt.id);
        if (!check) {
          keys ??= await adapters.signingKeys(options);
          check = await checkReceipt(lineage, attempt, keys, options);
          if (check.state === "verified" || check.state === "none") checks.set(attempt.id, check);
        }
        yield { attempt, check };
      }
    },
    { rows: RECEIPTS_AT_ONCE },
  );
  return (
    <>
      <p class="dim">
        Receipts and attestations of the commits that the lineage still holds, oldest first, each
        checked in this browser against the service's public keys.{" "}
        <a href={to.explain()}>Explain</a> finds older ones.
      </p>
      <List
        label="Receipts"
        listed={listed}
        keyOf={({ attempt }) => attempt.id}
        columns={{
          Committed: ({ attempt }) => (
            <DecisionLink
              id={attempt.decisionId}
              at={attempt.outcome?.recordedAt ?? attempt.updatedAt}
            />
          ),
          Signature: ({ check }) => <Signature check={check} />,
          Effect: ({ attempt, check }) => (
            <EffectName of={check.state === "verified" ? check.statement : attempt} />
          ),
          Commit: ({ check }) =>
            check.state === "verified" && <Short text={check.statement.commitId} />,
          Witness: ({ check }) => check.state === "verified" && witnessOf(check.statement),
          File: ({ attempt, check }) =>
            check.jws && <SaveReceipt attemptId={attempt.id} jws={check.jws} />,
        }}
        empty={
          <Empty title="No receipts">
            A fenced effect earns one when its target confirms the commit.
          </Empty>
        }
      />
    </>
  );
}
