import { useState } from "preact/hooks";
import { LIMITS } from "#core/limits.ts";
import { to, useTitle } from "../address.ts";
import { DecisionList } from "../lineage/decisions.tsx";
import { useList } from "../load.ts";
import { useSession } from "../session.ts";
import { Search } from "../ui/search.tsx";
import { Empty } from "../ui/states.tsx";
import { useUnasked } from "../ui/unasked.tsx";
import { Explanation } from "./explanation.tsx";

const DECISION_ID = /^dec_[0-9a-z]{20,}$/;

export function ExplainPage({ find }: { find: string }) {
  useTitle(find ? `Explain ${find}` : "Explain");
  const open = (text: string) => {
    location.hash = to.explain(text);
  };
  return (
    <>
      <h1>Explain a decision</h1>
      <Search
        label="A decision id, or your own reference"
        button="Explain"
        initial={find}
        maxLength={LIMITS.keyChars}
        onSearch={open}
      />
      {find === "" ? (
        <Empty title="Why was it allowed? Why was it denied?">
          Every answer of the gate has a <code>decisionId</code>. Give that, or the{" "}
          <code>reference</code> that the caller sent, to see from history what it rested on.
        </Empty>
      ) : DECISION_ID.test(find) ? (
        <Explanation
          key={find}
          id={find}
          otherwise={(why) => <ByReference reference={find} notAnId={why} />}
        />
      ) : (
        <ByReference key={find} reference={find} />
      )}
    </>
  );
}

/** @param props.notAnId For a reference that looks like a decision's id, why it was not found as one. */
function ByReference({ reference, notAnId }: { reference: string; notAnId?: string }) {
  const { operations } = useSession().stillholds;
  const [mayLackNewest, setMayLackNewest] = useState(false);
  const onMayLackNewest = () => setMayLackNewest(true);
  const unasked = useUnasked();
  const listed = useList([reference], (options) =>
    operations.findDecisions({ reference }, { ...unasked.noting(options), onMayLackNewest }),
  );
  return (
    <>
      {unasked.notice}
      <DecisionList listed={listed} none="No decision carries that reference" across />
      {notAnId && listed.data?.items.length === 0 && <p class="dim">{notAnId}</p>}
      {mayLackNewest && (
        <p class="dim">
          The newest decisions may be missing, since history trails the lineages. A lineage's own
          Decisions view says whether it is complete.
        </p>
      )}
    </>
  );
}
