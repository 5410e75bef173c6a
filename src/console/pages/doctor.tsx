import { useState } from "preact/hooks";
import type { Diagnosis } from "#client/doctor/doctor.ts";
import { to, useTitle } from "../address.ts";
import { useLoad } from "../load.ts";
import { useSession } from "../session.ts";
import { Notice, Show } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { CommandLine, count } from "../ui/text.tsx";
import { exactly, Time } from "../ui/time.tsx";

export function DoctorPage() {
  const { operations } = useSession().stillholds;
  const [run, setRun] = useState(0);
  // It asks each lineage and source that is in trouble, so it runs only when asked.
  const diagnosis = useLoad([run], (options) => operations.doctor({}, options), { once: true });
  useTitle("Doctor");
  return (
    <>
      <div class="heading">
        <h1>Doctor</h1>
        <button type="button" onClick={() => setRun(run + 1)}>
          Check again
        </button>
      </div>
      <Show loaded={diagnosis}>
        {(data) => <Findings {...data} at={diagnosis.loadedAt ?? ""} />}
      </Show>
    </>
  );
}

function Findings({ healthy, problems, checked, denied, at }: Diagnosis & { at: string }) {
  return (
    <>
      <Notice
        tone={healthy ? "good" : "bad"}
        title={healthy ? "No problem found" : count(problems.length, "problem")}
      >
        <p>
          Checked {count(checked.lineages, "lineage")} and {count(checked.sources, "source")} at{" "}
          {exactly(at)}.{!checked.all && " There are more, which were not asked."}
        </p>
      </Notice>
      {denied && (
        <Notice tone="warn" title={`${count(denied.count, "denial")} in the last hour`}>
          <p>
            A denial is the gate at work, so it is not listed as a problem.{" "}
            <a href={to.lineages()}>See what is being denied.</a>
          </p>
        </Notice>
      )}
      {problems.length > 0 && (
        <Table
          label="Problems"
          rows={problems}
          keyOf={(problem) => JSON.stringify(problem)}
          columns={{
            Where: ({ lineage, source }) => {
              const href = lineage ? to.lineage(lineage) : source && to.source(source);
              return href ? (
                <a class="name" href={href}>
                  {lineage ?? source}
                </a>
              ) : (
                "The service"
              );
            },
            Problem: ({ code, detail }) => (
              <>
                <code>{code}</code>
                <p class="dim">{detail}</p>
              </>
            ),
            Since: ({ since }) => since && <Time at={since} />,
            Fix: ({ fix, needs }) => (
              <>
                <CommandLine line={fix} />
                <p class="dim">Needs {needs}.</p>
              </>
            ),
          }}
        />
      )}
    </>
  );
}
