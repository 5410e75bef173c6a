import { digest } from "./digest.ts";
import { narrowingDigest } from "./narrowing/identity.ts";
import { invalidField, quote, Refusal } from "./problem.ts";
import {
  COMPLETENESS,
  type Completeness,
  type Dependency,
  type FactPin,
  type RevisionPin,
} from "./schemas/artifact.ts";

export function leastComplete(levels: Completeness[]): Completeness {
  return COMPLETENESS.find((level) => levels.includes(level)) ?? "unknown";
}

/** What supersession compares: the payload and the effects, in any order. */
export function contentDigest(payloadDigest: string, effectDigests: string[] | null): string {
  return digest("content", { payload: payloadDigest, effects: effectDigests });
}

export interface ClosureParts {
  lineage: string;
  id: string;
  revision: number;
  contentDigest: string;
  facts: {
    source: string | null;
    key: string;
    generation: number;
    digest: string | null;
    /** The digest of a narrow pin's narrowing. It is left out of a whole pin's digest. */
    narrowing?: string | undefined;
  }[];
  /** The closure digests of the required parents. */
  parents: string[];
}

/** Each parent stands for its own closure, so this covers the whole closure at the cost of one level. */
export function closureDigest(parts: ClosureParts): string {
  return digest("closure", {
    lineage: parts.lineage,
    id: parts.id,
    revision: parts.revision,
    content: parts.contentDigest,
    inputs: [...parts.facts.map((fact) => digest("pin", fact)), ...parts.parents].sort(),
  });
}

export interface Pins {
  facts: (FactPin & { required: boolean })[];
  revisions: (RevisionPin & { required: boolean })[];
}

/** Merges repeated dependencies, and refuses those that contradict each other or name the artifact itself. */
export function sortPins(id: string, dependencies: Dependency[]): Pins {
  const facts = new Map<string, Pins["facts"][number]>();
  const revisions = new Map<string, Pins["revisions"][number]>();
  for (const [index, pin] of dependencies.entries()) {
    const required = pin.required ?? true;
    if ("artifact" in pin) {
      if (pin.artifact === id) {
        throw new Refusal(
          "invalid_dependency",
          `dependencies.${index}: ${quote(id)} cannot depend on a revision of itself.`,
        );
      }
      const name = `${pin.revision}/${pin.artifact}`;
      revisions.set(name, { ...pin, required: required || revisions.get(name)?.required === true });
      continue;
    }
    if (pin.incarnation !== undefined && pin.source === undefined) {
      throw invalidField(`dependencies.${index}.incarnation`, "goes with a source");
    }
    if (pin.generation === 0 && pin.source === undefined) {
      throw invalidField(`dependencies.${index}.generation`, "must be at least 1");
    }
    const narrowing = narrowingDigest(pin);
    // A narrow pin can outlive its generation, so a fact may have several. Two whole ones cannot both hold.
    const name = narrowing ? `${pin.incarnation} ${pinId({ ...pin, narrowing })}` : factId(pin);
    const earlier = facts.get(name);
    if (
      earlier &&
      (earlier.generation !== pin.generation || earlier.incarnation !== pin.incarnation)
    ) {
      throw new Refusal(
        "invalid_dependency",
        `dependencies.${index}: ${quote(pin.key)} is pinned twice, at different generations. ` +
          "It changed between two reads, so read it once more and redo the work.",
      );
    }
    facts.set(name, { ...pin, required: required || earlier?.required === true });
  }
  return { facts: [...facts.values()], revisions: [...revisions.values()] };
}

/** One string for a fact, for use in maps. No source's name holds a slash. */
export function factId(fact: { source?: string | null | undefined; key: string }): string {
  return `${fact.source ?? ""}/${fact.key}`;
}

/** One string for a pin, which differs with its generation and its narrowing's digest. */
export function pinId(pin: {
  source?: string | undefined;
  key: string;
  generation: number;
  narrowing?: string | undefined;
}): string {
  return `${pin.narrowing ?? ""}/${pin.generation}/${factId(pin)}`;
}
