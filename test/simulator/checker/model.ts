export const revisionName = (lineage, { id, revision }) => `${lineage}/${id}@${revision}`;
export const ownerOf = (lineage, { source }) => (source ? `source/${source}` : lineage);
export const isSpoiled = (status) => status === "disputed" || status === "revoked";

/** Rebuilds from D1 alone what facts and revisions there were, and when each stopped holding. */
export function buildModel(rows) {
  const streams = new Map();
  for (const row of rows) {
    if (!streams.has(row.stream)) streams.set(row.stream, []);
    streams.get(row.stream).push({ ...JSON.parse(row.body), at: row.at, row });
  }
  const generations = generationsIn(streams);
  return { streams, generations, revisions: revisionsIn(streams, generations) };
}

/** Only a fact's owner is believed about it, never a lineage's copy. */
function generationsIn(streams) {
  const generations = new Map();
  for (const [owner, events] of streams) {
    const own = [];
    const end = (at, ended) => {
      for (const fact of own.filter(ended)) fact.endedAt = Math.min(fact.endedAt, at);
    };
    for (const { type, data, at, seq } of events) {
      if (type === "source.deleted") end(at, () => true);
      if (!type.startsWith("fact.") || data.source) continue;
      const { key, generation, version, digest, status } = data;
      const name = `${owner}/${key}#${generation}`;
      if (generations.has(name)) continue;
      end(at, (fact) => fact.key === key);
      const endedAt = isSpoiled(status) ? at : Infinity;
      own.push({ name, owner, key, generation, version, digest, seq, endedAt });
      generations.set(name, own.at(-1));
    }
  }
  return generations;
}

function revisionsIn(streams, generations) {
  const revisions = new Map();
  for (const [lineage, events] of streams) {
    const earlier = [];
    for (const { type, data, at, seq } of events) {
      if (type !== "artifact.published") continue;
      const required = data.dependencies.filter((edge) => edge.required);
      const parents = required
        .filter((edge) => edge.artifact)
        .map((edge) => revisions.get(`${lineage}/${edge.artifact}@${edge.revision}`));
      const pins = required
        .filter((edge) => edge.key)
        .map((edge) => generations.get(`${ownerOf(lineage, edge)}/${edge.key}#${edge.generation}`));
      const revision = {
        ...data,
        name: revisionName(lineage, data.artifact),
        lineage,
        seq,
        content: `${data.payloadDigest} ${data.effectDigests}`,
        ownPins: pins,
        // What history lacks is left out here, and reported under the sixth promise.
        pins: new Set(
          [...pins, ...parents.flatMap((one) => [...(one?.pins ?? [])])].filter(Boolean),
        ),
        closure: new Set(parents.flatMap((one) => [...(one?.closure ?? [])])),
      };
      revision.closure.add(revision);
      for (const older of data.bornStale ? [] : earlier) {
        const differs =
          older.artifact.id === data.artifact.id && older.content !== revision.content;
        if (differs) older.superseded ??= { at, seq };
      }
      earlier.push(revision);
      revisions.set(revision.name, revision);
    }
  }
  for (const revision of revisions.values()) {
    revision.staleAt = Math.min(
      ...[...revision.pins].map((pin) => pin.endedAt),
      ...[...revision.closure].map((one) => one.superseded?.at ?? Infinity),
    );
  }
  return revisions;
}
