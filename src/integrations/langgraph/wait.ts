import { NOT_ASKED } from "#client/asking.ts";
import { hasCode } from "#client/has-code.ts";
import type { Approval } from "#core/schemas/approval.ts";
import { tellPending } from "./prompt.ts";
import type { Stop } from "./result.ts";
import { boundTerms, goTo, type Run, stop, type Terms } from "./run.ts";
import type { Update } from "./state.ts";

/** Asks for a Stillholds approval, and interrupts for as long as it is pending. */
export async function wait(run: Run): Promise<Update> {
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  const approval = await ask(run, terms);
  if ("cause" in approval) return stop(run, approval);
  switch (approval.state) {
    case "pending":
      tellPending(run, approval.id);
      return goTo(run, "wait", { askAgain: true });
    // If it is used, the lease will show whether this run used it.
    case "approved":
    case "used":
      return goTo(run, "reread");
    default:
      return stop(run, whyEnded(approval));
  }
}

async function ask(run: Run, { precondition, ...terms }: Terms): Promise<Approval | Stop> {
  const { lineage, options, request, config } = run;
  const { summary, waitMs } = typeof options.approval === "object" ? options.approval : {};
  try {
    const asked = await lineage.approvals.ask({
      ...terms,
      artifact: request.artifact,
      token: precondition.token,
      summary: await summary?.(request, config),
    });
    if (asked.state !== "pending" || !waitMs) return asked;
    return await lineage.approvals.wait(asked, { timeoutMs: waitMs, signal: config.signal });
  } catch (error) {
    const cause = NOT_ASKED.find((code) => hasCode(error, code));
    if (cause) return { cause };
    throw error;
  }
}

function whyEnded({ ended, changed }: Approval): Stop {
  if (ended?.reason === "stale") return { cause: "artifact_stale", changed };
  return { cause: ended?.reason === "retired" ? "artifact_retired" : "approval_refused" };
}
