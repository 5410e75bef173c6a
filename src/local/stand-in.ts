import { Refusal } from "#core/problem.ts";
import { createLineage } from "#objects/lineage/host.ts";
import { createSource } from "#objects/source/host.ts";
import { receiveWebhook, sourcePorts } from "#objects/source/index.ts";
import type { Env } from "#platform/env.ts";
import { livePorts } from "#platform/object/ports.ts";
import type { ObjectKind } from "#platform/rpc.ts";

/**
 * Answers for an object that has no file, by running its own code on a store that is empty and
 * takes no write. So "not found" and "bad signature" are the very answers that it would give.
 */
export function standIn(env: Env, kind: ObjectKind) {
  let needsObject = false;
  const stop = (): never => {
    needsObject = true;
    throw new Refusal("unavailable", "Nothing was stored. Try again.");
  };
  const storage: DurableObjectStorage = Object.assign(Object.create(null), {
    sql: { exec: (text: string) => (/sqlite_master/.test(text) ? { toArray: () => [] } : stop()) },
    transactionSync: stop,
    setAlarm: stop,
  });
  const source = () => createSource({ ...sourcePorts({ storage }, env), peer: stop });
  const lineage = () => createLineage({ ...livePorts({ storage }, env), peer: stop });
  return {
    /** Undefined if the call would write or call another object, which takes the real one. */
    async call(envelope: string): Promise<string | undefined> {
      const answer = await (kind === "lineage" ? lineage() : source()).call(envelope);
      return needsObject ? undefined : answer;
    },
    fetch: (request: Request) => receiveWebhook(source(), request),
  };
}
