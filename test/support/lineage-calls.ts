import { snapshotOf } from "./lineage-store.ts";

export const EFFECT = { effect: { refund: 40 }, target: "shop", operation: "refund" };

/** Short ways to call one lineage of an `objectWorld`. */
export function lineageIn(world, name = "a") {
  const call = world.lineage(name);
  const id = `lineage/${name}`;
  const lineage = {
    call,
    fact: async (key) => (await call("getObservation", { key })).observation,
    /** Writes a fact at its current generation, with the version as its value. */
    async observe(key, version, more = {}) {
      const known = await lineage.fact(key).catch(() => undefined);
      const input = { key, version, value: version, expectedGeneration: known?.generation };
      return (await call("observe", { ...input, ...more })).observation;
    },
    /** Publishes on observations and revisions. An observation may have a `pin` with further terms. */
    async publish(artifactId, on, more = {}) {
      const dependencies = on.map(({ id, revision, source, key, generation, pin }) =>
        id ? { artifact: id, revision } : { source, key, generation, ...pin },
      );
      const draft = { id: artifactId, kind: "plan", payload: 1, completeness: "observed" };
      return (await call("publish", { artifact: { ...draft, dependencies, ...more } })).artifact;
    },
    status: async ({ id, revision }) =>
      (await call("getArtifact", { id, revision })).artifact.status,
    terms: ({ id, revision }, more) => ({ artifact: { id, revision }, ...EFFECT, ...more }),
    /** "allowed", or the code of the denial or refusal. */
    gate: (artifact, more) => codeOf(call("gateOnce", lineage.terms(artifact, more))),
    async backUp() {
      await call("flush", {});
      return call("exportPage", {});
    },
    async restore(page, more) {
      await call("flush", {}).catch(() => {});
      await call("restorePage", { page, ...more });
      await lineage.recover();
    },
    async recover() {
      await world.pass(1000);
      await call("recover", {});
    },
    /** Resolves to what puts the store back as it is now, behind the object's back. */
    async snapshot() {
      await call("flush", {});
      const putBack = snapshotOf(world.db(id).all);
      return () => {
        putBack();
        world.abort(id);
      };
    },
  };
  return lineage;
}

export const codeOf = (pending) =>
  pending.then(
    (answer) => answer.code ?? "allowed",
    (error) => error.problem?.code ?? Promise.reject(error),
  );
