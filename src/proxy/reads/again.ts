import type { Json } from "#core/json.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { edited, envelopeOf, objectAt, type Packet } from "../links/packet.ts";
import type { Session } from "../session.ts";
import type { Read } from "./memory.ts";
import { isFinal, valueOfAnswer } from "./result.ts";

/** What each read gives now, by its key. Undefined where the server gave no answer. */
export type Readings = Map<string, Json | undefined>;

/** Makes these reads again on behalf of a write, each once. Their answers never reach the host. */
export async function readAgain(session: Session, reads: Read[], write: Packet): Promise<Readings> {
  const { server, tools, config } = session;
  const { readsAtOnce = PROXY_LIMITS.readsAtOnce, readMs = PROXY_LIMITS.readMs } =
    config.limits ?? {};
  const distinct = new Map(
    reads
      .filter((read) => read.value !== undefined && tools.canRepeat(read.name))
      .map((read) => [read.key, read]),
  );
  // A server that has stopped answering must not cost the time-out once for each read.
  let silences = 0;
  const readings = await inPool([...distinct.values()], readsAtOnce, async (read) => {
    const answer = silences < readsAtOnce && (await server.ask(repeatOf(read, write), readMs));
    if (typeof answer !== "object") silences++;
    const answered = typeof answer === "object" && isFinal(answer);
    return [read.key, answered ? valueOfAnswer(answer, tools.read(read.name)) : undefined] as const;
  });
  return new Map(readings);
}

/** The read's request, with no call for progress or a task, in the revision that the host speaks now. */
function repeatOf(read: Read, write: Packet): Packet {
  return edited(read.request, (message) => {
    const { task: _, _meta, ...params } = objectAt(message, "params");
    const own = Object.entries(objectAt({ _meta: _meta ?? {} }, "_meta")).filter(
      ([key]) => key !== "progressToken" && !key.startsWith("io.modelcontextprotocol/"),
    );
    const meta = { ...Object.fromEntries(own), ...envelopeOf(write) };
    return { params: Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params };
  });
}
