import { useState } from "preact/hooks";
import { StillholdsError } from "#client/error.ts";
import type { Approval, Caller } from "#client/index.ts";
import { hasScope, reaches } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { useSession } from "../session.ts";

type Step = "approve" | "reject" | "withdraw";

interface DecideProps {
  approval: Approval;
  caller: Caller;
  isLive: boolean;
  onSent(): void;
}

/**
 * Approve and Reject keep their places while the request is open, and are never `disabled`. So a
 * second tap cannot land on another button, and a keyboard's focus is not dropped.
 */
export function Decide({ approval, caller, isLive, onSent }: DecideProps) {
  const { approvals } = useSession().stillholds.lineage(approval.lineage);
  const [note, setNote] = useState("");
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  if (!hasScope(caller, "approve")) {
    return (
      <p class="dim">
        This key can only look. To decide, sign in with one that has the <code>approve</code> scope.
      </p>
    );
  }
  if (!reaches(caller, approval.lineage))
    return <p class="dim">This key may only read this lineage, so it cannot decide here.</p>;

  const send = async (step: Step) => {
    setBusy(true);
    setProblem(undefined);
    try {
      await approvals[step](approval, note.trim() || undefined);
      setNote("");
    } catch (error) {
      setProblem(problemOf(error));
    }
    setBusy(false);
    onSent();
  };
  const hindrance = whyNotApprove(approval, caller);
  const button = (step: Step, text: string, look?: string) => {
    const isOff = busy || !isLive || (step === "approve" && hindrance !== undefined);
    return (
      <button
        type="button"
        class={look}
        aria-disabled={isOff}
        aria-describedby="hindrance"
        onClick={() => isOff || send(step)}
      >
        {text}
      </button>
    );
  };
  return (
    <div class="decide">
      <label for="note">
        Note <span class="dim">(optional)</span>
      </label>
      <textarea
        id="note"
        rows={3}
        maxLength={LIMITS.noteChars}
        value={note}
        onInput={(event) => setNote(event.currentTarget.value)}
      />
      <div class="buttons">
        {button("approve", "Approve", "primary")}
        {button("reject", "Reject", "bad")}
      </div>
      <p id="hindrance" class="dim" aria-live="polite">
        {isLive ? hindrance : "The service is not answering. You can decide once it does."}
      </p>
      {problem && (
        <p role="alert" class="notice bad">
          {problem}
        </p>
      )}
      {(hindrance || approval.approvedBy.length > 0) && button("withdraw", "Withdraw the request")}
    </div>
  );
}

function whyNotApprove(approval: Approval, caller: Caller): string | undefined {
  const isCaller = ({ id }: { id: string }) => id === caller.id;
  if (approval.approvedBy.some(isCaller)) return "You have approved this.";
  if (approval.publishedBy.some(isCaller))
    return "This key published the plan, so another must approve it.";
  if (isCaller(approval.askedBy)) return "This key asked, so another must approve it.";
  return undefined;
}

function problemOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const wasRefused = error instanceof StillholdsError && (error.status ?? 500) < 500;
  return wasRefused ? message : `Your decision may not have arrived. ${message}`;
}
