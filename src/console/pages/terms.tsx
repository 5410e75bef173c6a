import type { DecisionRecord } from "#core/schemas/audit.ts";
import { to } from "../address.ts";
import { Signed } from "../approvals/sections.tsx";
import { Badge } from "../ui/badge.tsx";

/** The approval and the rules that a decision was made under, if there were any. */
export function Terms({ decision }: { decision: DecisionRecord }) {
  const { approval, rules = [], lineage } = decision;
  if (!approval && rules.length === 0) return null;
  return (
    <section class="card" aria-label="Approval and rules">
      {approval && (
        <>
          <h2 class="line">Approval {approval.state && <Badge status={approval.state} />}</h2>
          {approval.approvedBy?.map((by) => (
            <Signed key={by.id} did="Approved" by={by} at={by.at} />
          ))}
          <a href={to.approval(lineage, approval.id)}>See the request</a>
        </>
      )}
      {rules.length > 0 && <h2>Rules that matched</h2>}
      {rules.map(({ name, version, mode }) => (
        <p key={name} class="line">
          <span class="name">{name}</span>
          <span class="dim">version {version}</span>
          {mode === "shadow" && <span class="tag">shadow</span>}
          <RuleResult name={name} decision={decision} />
        </p>
      ))}
    </section>
  );
}

/** A denial stops at its first reason, so it says nothing of the rules that it does not name. */
function RuleResult({ name, decision }: { name: string; decision: DecisionRecord }) {
  if (decision.rule === name) return <Badge status="not met" tone="bad" />;
  if (decision.wouldDeny?.some(({ rule }) => rule === name))
    return <Badge status="would deny" tone="warn" />;
  return decision.allowed ? <Badge status="met" tone="good" /> : null;
}
