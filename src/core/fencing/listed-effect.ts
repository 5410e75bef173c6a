import { digest, effectDigest } from "../digest.ts";
import type { ListedEffect } from "../schemas/artifact.ts";
import { tokenDigest } from "./wire.ts";

/** The parts of a lease that a revision's list of effects can bind. */
interface Listable {
  effectDigest: string;
  onceKey: string | null;
  precondition: { tokenDigest: string } | null;
}

/** How a revision keeps a listed effect. One that binds nothing more is kept as its effect's digest. */
export function listedDigest(listed: ListedEffect): string {
  const token = listed.token === undefined ? null : tokenDigest(listed.token);
  return boundDigest(effectDigest(listed), token, listed.onceKey ?? null);
}

/** Whether some entry has the lease's effect, and binds no token or onceKey other than the lease's. */
export function isListed(listed: string[], lease: Listable): boolean {
  return [null, lease.precondition?.tokenDigest ?? null].some((token) =>
    [null, lease.onceKey].some((onceKey) =>
      listed.includes(boundDigest(lease.effectDigest, token, onceKey)),
    ),
  );
}

function boundDigest(effect: string, token: string | null, onceKey: string | null): string {
  if (token === null && onceKey === null) return effect;
  return digest("listed-effect", { effect, token, onceKey });
}
