import { isDecision } from "#core/decision-record.ts";
import { publication } from "#core/schemas/audit.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { type FactRef, observation } from "#core/schemas/observation.ts";

export const PROV_KINDS = [
  "agent",
  "entity",
  "activity",
  "wasAssociatedWith",
  "wasGeneratedBy",
  "wasDerivedFrom",
  "used",
  "wasInvalidatedBy",
  "wasInformedBy",
] as const;

/** One member of a section of a PROV-JSON document. A relation has no id of its own. */
export interface Statement {
  kind: (typeof PROV_KINDS)[number];
  id?: string;
  attributes: Record<string, unknown>;
}

const NEW_GENERATION = ["fact.created", "fact.changed", "fact.disputed", "fact.revoked"];

/** What the fact events of lineages and of sources have in common. */
const generationOf = observation.pick({
  source: true,
  key: true,
  generation: true,
  version: true,
  digest: true,
});

/** A name that PROV-N can hold too, whatever characters users chose. */
function name(...parts: (string | number)[]): string {
  const hex = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  return `sh:${parts.map((part) => encodeURIComponent(part).replace(/[()'.]/g, hex)).join("/")}`;
}

const typed = (type: string) => ({ "prov:type": { $: `sh:${type}`, type: "prov:QUALIFIED_NAME" } });

/** PROV's attributes are plain values, so a structure goes as JSON text. */
function attributesOf(data: object): Record<string, unknown> {
  const given = Object.entries(data).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => [
      `sh:${key}`,
      value instanceof Object ? JSON.stringify(value) : value,
    ]),
  );
}

function factEntity(
  stream: string,
  fact: FactRef & { generation: number; version?: string | undefined; digest?: string | undefined },
) {
  const { source, key, generation, version, digest } = fact;
  const owner = source === undefined ? stream.split("/") : ["source", source];
  return {
    kind: "entity" as const,
    id: name(...owner, "fact", key, generation),
    attributes: { ...typed("fact"), ...attributesOf({ source, key, generation, version, digest }) },
  };
}

const revisionName = (closureDigest: unknown) => name("revision", String(closureDigest));

/** An event is an activity, its key an agent, and each generation and revision an entity. */
export function* statementsOf(event: HistoryEvent): Generator<Statement> {
  const { stream, seq, type, at, actor, hash, prevHash, data } = event;
  const decision = typeof data.decisionId === "string" && name("decision", data.decisionId);
  const id = decision && isDecision(event) ? decision : name(...stream.split("/"), "event", seq);
  const agent = name("key", actor.id);
  const relation = (kind: Statement["kind"], attributes: object) => ({
    kind,
    attributes: { ...attributes },
  });
  const now = (entity: string) => ({ "prov:entity": entity, "prov:activity": id, "prov:time": at });
  const { dependencies: _, ...details } = data;

  yield { kind: "agent", id: agent, attributes: { "prov:label": actor.name } };
  yield {
    kind: "activity",
    id,
    attributes: {
      ...typed(type),
      "prov:startTime": at,
      "prov:endTime": at,
      ...attributesOf({ ...details, eventSeq: seq, eventHash: hash, previousEventHash: prevHash }),
    },
  };
  yield relation("wasAssociatedWith", { "prov:activity": id, "prov:agent": agent });

  if (isDecision(event)) yield relation("used", now(revisionName(data.closureDigest)));
  else if (decision)
    yield relation("wasInformedBy", { "prov:informed": id, "prov:informant": decision });

  if (NEW_GENERATION.includes(type)) {
    const fact = generationOf.parse(data);
    const entity = factEntity(stream, fact);
    yield entity;
    // A lineage only hears of a source's fact. The source's own history says what made it.
    const own = fact.source === undefined;
    yield relation(own ? "wasGeneratedBy" : "used", now(entity.id));
    if (own && type !== "fact.created") {
      const before = factEntity(stream, { key: fact.key, generation: fact.generation - 1 });
      yield relation("wasInvalidatedBy", now(before.id));
    }
  } else if (type === "artifact.published") {
    const { artifact, dependencies, ...revision } = publication.parse(data);
    const made = revisionName(revision.closureDigest);
    const label = { "prov:label": `${artifact.id}@${artifact.revision}` };
    yield {
      kind: "entity",
      id: made,
      attributes: { ...typed("revision"), ...label, ...attributesOf(revision) },
    };
    yield relation("wasGeneratedBy", now(made));
    for (const pin of dependencies) {
      if ("key" in pin) yield factEntity(stream, pin);
      yield relation("wasDerivedFrom", {
        "prov:generatedEntity": made,
        "prov:usedEntity":
          "key" in pin ? factEntity(stream, pin).id : revisionName(pin.closureDigest),
        "sh:required": pin.required,
      });
    }
  }
}
