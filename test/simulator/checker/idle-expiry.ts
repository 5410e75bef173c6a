import { forgotBetween, jumpedBetween } from "./journal.ts";

const LEASE_KEPT_MS = 86_400_000;

/** Promise 6: a lineage expires only by its setting, and not while anything in it is still open. */
export function* idleExpiry(run) {
  for (const [lineage, events] of run.streams) {
    for (const expiry of events.filter(({ data }) => data.reason === "expired")) {
      if (expiry.type !== "lineage.deleted") continue;
      const where = `${lineage} expired with event ${expiry.seq}`;
      const before = events.filter(({ tick }) => tick < expiry.tick);
      const began = before.findLast(({ type }) => /^lineage\.(deleted|restored)/.test(type));
      const life = before.filter(({ tick }) => tick > (began?.tick ?? 0));
      if (
        life.some(
          ({ type, data }) => type === "approval.void" && data.approval.ended.reason === "deleted",
        )
      )
        yield `${where}, while an approval was open`;
      if (forgotBetween(run, lineage, 0, expiry.tick) || jumpedBetween(run, 0, expiry.tick))
        continue;

      const settings = life.findLast(({ type }) => type === "settings.changed");
      const limit = settings?.data.expireAfterIdleMs;
      // A restore brings the settings of its export.
      if (typeof limit !== "number" && (settings || began?.type !== "lineage.restored"))
        yield `${where}, though it was not set to`;
      const used = before.findLast(({ actor }) => actor.id !== "service");
      if (expiry.time - used.time + 2 * run.clockErrorMs < limit)
        yield `${where}, too soon after event ${used.seq}`;
      const open = life.find((event) => isOpen(event, life, expiry));
      if (open) yield `${where}, while the lease of event ${open.seq} was open or had no outcome`;
    }
  }
}

function isOpen({ type, data, tick }, life, expiry) {
  const later = life.filter((event) => event.tick > tick);
  const ofLease = later.filter((event) => event.data.leaseId === data.leaseId);
  const endsAt = Date.parse(data.expiresAt);
  if (type === "lease.issued") {
    const allEnded = later.some((event) => /^(leases\.revoked|lineage\.)/.test(event.type));
    return ofLease.length === 0 && !allEnded && expiry.at < endsAt;
  }
  if (type !== "gate.allowed" || data.assurance === "fenced") return false;
  const isKnown = ofLease.some(({ data }) => (data.outcome ?? "unknown") !== "unknown");
  return !isKnown && (data.onceKey !== undefined || expiry.at < endsAt + LEASE_KEPT_MS);
}
