import type { Attempt } from "#client/index.ts";
import type { DecisionRecord } from "#core/schemas/audit.ts";
import { Fate } from "../lineage/attempts.tsx";
import { type ReceiptCheck, SaveReceipt, Signature, witnessOf } from "../lineage/receipt-check.tsx";
import { Badge } from "../ui/badge.tsx";
import { Fields, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";

interface AftermathProps {
  decision: DecisionRecord;
  attempt: Attempt | undefined;
  check: ReceiptCheck | undefined;
}

/** What came of an allow: a fenced attempt and its receipt, or the caller's word. */
export function Aftermath({ decision: { reported, type }, attempt, check }: AftermathProps) {
  const status = attempt?.state ?? reported?.outcome;
  const verified = check?.state === "verified" ? check : undefined;
  return (
    <section class="card">
      <h2 class="line">Outcome {status && <Badge status={status} />}</h2>
      {attempt && <Fate {...attempt} />}
      {attempt && (
        <Fields
          of={{
            Attempt: <code>{attempt.id}</code>,
            Adapter: attempt.precondition.adapter,
            Sends: attempt.sends,
            Receipt: check && (
              <>
                <Signature check={check} />{" "}
                {check.jws && <SaveReceipt attemptId={attempt.id} jws={check.jws} />}
              </>
            ),
            Witness: verified && witnessOf(verified.statement),
            "Signing key": verified && <Short text={verified.keyId} />,
          }}
        />
      )}
      {reported && (
        <>
          <p class="dim">This is the caller's word, and no receipt.</p>
          <Fields
            of={{
              Reported: <Time at={reported.at} exact />,
              By: reported.by.name,
              Note: reported.note,
            }}
          />
        </>
      )}
      {!status && (
        <p class="dim">
          {type === "validation.passed"
            ? "A validation uses no lease and lets no effect through."
            : "The caller has not reported one."}
        </p>
      )}
    </section>
  );
}
