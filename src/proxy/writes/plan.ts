// A write as the service sees it: a plan that pins one fact for each read that the write rests on.
import { StillholdsError } from "#client/error.ts";
import type { Lineage } from "#client/lineage.ts";
import { digestCanonical } from "#core/digest.ts";
import type { Json } from "#core/json.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import type { Effect, RevisionRef } from "#core/schemas/artifact.ts";
import type { ObservationInput } from "#core/schemas/observation.ts";
import type { Tools } from "../config/tools.ts";
import { stableJson } from "../reads/memory.ts";
import { type Ground, usedPart } from "./grounds.ts";

/** The observation of one ground. */
export type Fact = ObservationInput & { version: string };

const digestOf = (value: unknown) => digestCanonical("read", stableJson(value));
export const shortDigest = (value: unknown): string => digestOf(value).slice(7, 31);

/** A tool's name as the start of a key. */
const stem = (name: string) => name.replace(/[^\w./-]/g, "_").slice(0, 128);

/**
 * A fact's key covers the read's arguments, its narrowing and what it gave. So the fact never has to
 * change, proxies that share a lineage cannot outdate each other's plans, and history gets digests only.
 */
export function factsOf(grounds: Ground[], tools: Tools): Map<Ground, Fact> {
  let room: number = PROXY_LIMITS.sharedBytes;
  const factOf = (ground: Ground) => {
    const { read, use } = ground;
    const value: Json = usedPart(ground);
    const bytes = tools.read(read.name).share ? Buffer.byteLength(JSON.stringify(value)) : Infinity;
    const shared = bytes <= room;
    if (shared) room -= bytes;
    const digest = digestOf(value);
    const key = `${stem(read.name)}:${shortDigest([read.args, use, digest, shared])}`;
    return { key, version: shortDigest(digest), ...(shared ? { value } : { digest }) };
  };
  return new Map(grounds.map((ground) => [ground, factOf(ground)]));
}

/** A read that cannot be checked is a suspect fact, so that it is the gate which denies. */
export function doubtAbout(name: string, kind: keyof typeof DOUBTS): ObservationInput {
  const key = `${stem(name)}:${kind}`;
  return { key, version: "none", value: null, status: "suspect", cause: DOUBTS[kind] };
}

const DOUBTS = {
  unanswered: "The MCP server did not answer when the read was made again.",
  unread: "The write must follow this read, and it was not made.",
  dropped: "The read was made too long ago for the proxy to remember it.",
};

/**
 * Publishes the plan, unless the same call on the same reads has one that still stands. An approval
 * is for one revision, so a call that is repeated must find its revision again.
 */
export async function planFor(
  lineage: Lineage,
  act: Effect,
  facts: ObservationInput[],
): Promise<RevisionRef> {
  const observations = [...new Map(facts.map((fact) => [fact.key, fact])).values()];
  const observed =
    observations.length > 0 ? (await lineage.batch({ observations })).observations : [];
  const dependencies = observed
    .map(({ key, generation }) => ({ key, generation }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const id = `${stem(act.operation)}:${shortDigest([act, dependencies])}`;

  for (let expectedRevision = 0; ; ) {
    try {
      const { revision } = await lineage.artifacts.publish({
        id,
        kind: "plan",
        payload: { tool: act.operation, reads: dependencies.length },
        dependencies,
        completeness: "observed",
        effects: [act],
        expiresAt: new Date(Date.now() + PROXY_LIMITS.planMs).toISOString(),
        expectedRevision,
      });
      return { id, revision };
    } catch (error) {
      if (!(error instanceof StillholdsError && error.code === "revision_conflict")) throw error;
      expectedRevision = Number(error.problem?.currentRevision);
    }
    const latest = await lineage.artifacts
      .get({ id, revision: expectedRevision })
      .catch((error) => {
        if (error instanceof StillholdsError && error.code === "artifact_not_found")
          return undefined;
        throw error;
      });
    if (latest && latest.status !== "stale" && !latest.retiredAt)
      return { id, revision: latest.revision };
  }
}
