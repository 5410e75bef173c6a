import { type ObjectKind, type ObjectStub, stubOf } from "#platform/rpc.ts";
import type { LocalEnv } from "./env.ts";
import { hasFile, storeOf } from "./files.ts";
import { isResident, visit } from "./residents.ts";
import { standIn } from "./stand-in.ts";

/**
 * The same bindings, with which every call to an object is counted against memory, and a name that
 * has no file loads no object.
 */
export function reaching(env: LocalEnv, from: "worker" | "object"): LocalEnv {
  const local = { ...env, reach };
  const waits = from === "worker";

  function reach(kind: ObjectKind, name: string): ObjectStub {
    const namespace = kind === "lineage" ? env.LINEAGE : env.SOURCE;
    const place = { kind, id: namespace.idFromName(name).toString() };
    const isAbsent = async () => !isResident(place) && !(await hasFile(env, kind, storeOf(place)));
    const stub = () => stubOf(env, kind, name);
    return {
      async call(envelope) {
        const mayBeBlank = await isAbsent();
        const answer = mayBeBlank ? await standIn(local, kind).call(envelope) : undefined;
        return answer ?? visit(env, place, { waits, mayBeBlank }, () => stub().call(envelope));
      },
      async fetch(url, init) {
        if (await isAbsent()) return standIn(local, kind).fetch(new Request(url, init));
        return visit(env, place, { waits, mayBeBlank: false }, async () => {
          const answer = await stub().fetch(url, init);
          // Read here, since the object may be sent away once the visit is over.
          return new Response(await answer.text());
        });
      },
    };
  }
  return local;
}
