import type { CallOptions, HistoryEvent, Lineage } from "#client/index.ts";
import type { HistoryPage } from "#core/schemas/history.ts";
import { useList } from "../load.ts";
import { Name } from "../ui/claim.tsx";
import { Empty } from "../ui/states.tsx";
import { List } from "../ui/table.tsx";
import { Json, Short } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { TabProps } from "./tab.ts";

const PAGE_EVENTS = 60;

/** History pages forwards, so this steps back from its end until the start, or what retention left. */
async function* newestFirst(lineage: Lineage, options: CallOptions): AsyncGenerator<HistoryEvent> {
  let end = (await lineage.status(options)).history.seq;
  while (end > 0) {
    const after = Math.max(0, end - PAGE_EVENTS);
    const query = { after, limit: end - after };
    const page = await lineage.transport.get<HistoryPage>(
      `${lineage.base}/history`,
      query,
      options,
    );
    const events = page.events.filter(({ seq }) => seq <= end);
    if (events.length === 0) return;
    yield* events.reverse();
    end = after;
  }
}

export function HistoryTab({ lineage }: TabProps) {
  const listed = useList([], (options) => newestFirst(lineage, options));
  return (
    <List
      label="History"
      listed={listed}
      keyOf={({ seq }) => seq}
      columns={{
        Seq: ({ seq }) => seq,
        Event: (event) => (
          <Json label={<Headline lineage={lineage.name} event={event} />} value={event} />
        ),
        Key: ({ actor }) => <bdi>{actor.name}</bdi>,
        Time: ({ at }) => <Time at={at} exact />,
        Hash: ({ hash }) => <Short text={hash} />,
      }}
      empty={<Empty title="No events have reached D1 yet" />}
    />
  );
}

function Headline({ lineage, event: { type, data } }: { lineage: string; event: HistoryEvent }) {
  const artifact = data.artifact instanceof Object && "id" in data.artifact && data.artifact.id;
  const about = [data.code, data.key, artifact].find((field) => typeof field === "string");
  return (
    <>
      <code>{type}</code>{" "}
      <span class="dim">
        {typeof about === "string" && (
          <Name lineage={lineage} of={about === data.key ? { key: about } : { id: about }} />
        )}
      </span>
    </>
  );
}
