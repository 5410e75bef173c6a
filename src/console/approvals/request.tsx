import type { Ref } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { StillholdsError } from "#client/error.ts";
import type { ApprovalDetail, Caller } from "#client/index.ts";
import { hasScope } from "#core/access.ts";
import { oncePerClaim } from "#core/describe.ts";
import { describeStanding, repeatWarning } from "#core/describe-approval.ts";
import { to, useTitle } from "../address.ts";
import { useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { Changed } from "../ui/change.tsx";
import { Exact } from "../ui/exact.tsx";
import { Empty, Show } from "../ui/states.tsx";
import { count, EffectName } from "../ui/text.tsx";
import { Decide } from "./decide.tsx";
import { Earlier, Effect, Facts, Particulars, Signed, Summary } from "./sections.tsx";

const POLL_MS = 2000;

const REFUSALS: Record<number, string> = {
  400: "There is no such request",
  403: "This key may not see the request",
  404: "There is no such request",
};

interface RequestPageProps {
  lineage: string;
  id: string;
  /** Called with a text that changes when the request's state does. */
  onNews(news: string): void;
}

export function RequestPage({ lineage, id, onNews }: RequestPageProps) {
  const { stillholds } = useSession();
  const caller = useRef<Caller | undefined>(undefined);
  const loaded = useLoad(
    [lineage, id],
    async (options) => {
      caller.current ??= await stillholds.whoami(options);
      const approval = await stillholds.lineage(lineage).approvals.get(id, options);
      return { approval, caller: caller.current };
    },
    { everyMs: POLL_MS },
  );
  const { data, error } = loaded;
  const state = data?.approval.state;
  useTitle(state ? `Request in ${lineage}: ${state}` : "Request");
  useEffect(() => {
    if (state) onNews(`${id}/${state}`);
  }, [state]);
  const refusal = !data && error instanceof StillholdsError && REFUSALS[error.status ?? 0];
  return (
    <div class="request">
      <div class="heading">
        <a class="back" href={to.approvals()}>
          <span aria-hidden="true">← </span>All approvals
        </a>
        {data && (
          <span class={`live ${error ? "warn" : "good"}`}>{error ? "Not live" : "Live"}</span>
        )}
      </div>
      {refusal ? (
        <div role="alert">
          <Empty title={refusal}>{error.message}</Empty>
        </div>
      ) : (
        <Show loaded={loaded}>
          {(shown) => <Request {...shown} isLive={!error} reload={loaded.retry} />}
        </Show>
      )}
    </div>
  );
}

function Request(props: {
  approval: ApprovalDetail;
  caller: Caller;
  isLive: boolean;
  reload(): void;
}) {
  const { approval, caller, isLive, reload } = props;
  const { state, approvedBy, needed } = approval;
  const standing = useRef<HTMLDivElement>(null);
  const isOpen = approval.ended === undefined;
  const wasOpen = useRef(isOpen);
  // An ending takes the form away, and on a phone the reason for it would be off the screen.
  useEffect(() => {
    if (wasOpen.current && !isOpen) {
      if (document.activeElement === document.body) standing.current?.focus();
      scrollTo(0, 0);
    }
    wasOpen.current = isOpen;
  }, [isOpen]);
  return (
    <>
      <div class="heading">
        <h1>
          <EffectName of={approval} />
        </h1>
        <Badge status={state} />
      </div>
      <Standing approval={approval} box={standing} />
      <div class="columns">
        <div>
          <Effect {...approval} />
          <Summary {...approval} />
          <Earlier {...approval} />
          <Facts {...approval} />
        </div>
        <div>
          <section class="card" aria-label="Decision">
            <h2 class="line">
              Decision{" "}
              <span class="dim small">
                {approvedBy.length} of {count(needed, "approval")}
              </span>
            </h2>
            {isOpen && (
              <Decide approval={approval} caller={caller} isLive={isLive} onSent={reload} />
            )}
            {approvedBy.map((by) => (
              <Signed key={by.id} did="Approved" by={by} at={by.at} note={by.note} />
            ))}
            {!isOpen && <p class="dim">It has ended, so there is nothing to decide.</p>}
          </section>
          <Particulars approval={approval} withLinks={hasScope(caller, "read")} />
        </div>
      </div>
    </>
  );
}

/** Where the request stands. A screen reader reads it out whenever it changes. */
function Standing({ approval, box }: { approval: ApprovalDetail; box: Ref<HTMLDivElement> }) {
  const { state, ended, changed = [], suspect = [], earlier } = approval;
  const waitsFor = ended ? [] : suspect;
  const rejections = earlier.filter((one) => one.state === "rejected").length;
  const repeat = repeatWarning(approval);
  const tone =
    repeat || waitsFor.length > 0 ? "warn" : state === "pending" ? "plain" : toneOf(state);
  return (
    <div ref={box} role="status" tabIndex={-1} class={`notice standing ${tone}`}>
      <strong>This request is {state}.</strong>
      <p>{describeStanding(approval)}</p>
      {ended && (state === "rejected" || state === "withdrawn") && (
        <Signed did={state === "rejected" ? "Rejected" : "Withdrawn"} {...ended} />
      )}
      {repeat && <b>{repeat}</b>}
      {oncePerClaim(changed).map((change, index) => (
        <Changed key={index} change={change} />
      ))}
      {oncePerClaim(waitsFor).map(({ source, key, cause, claim }) => (
        <p key={`${source}/${key}`}>
          The gate is waiting for{" "}
          <b>
            <Exact text={claim?.text ?? (source ? `${source} / ${key}` : key)} />
          </b>{" "}
          to be read again: <Exact text={cause} />
        </p>
      ))}
      {!ended && rejections > 0 && (
        <Badge status={`This effect has ${count(rejections, "earlier rejection")}`} tone="bad" />
      )}
    </div>
  );
}
