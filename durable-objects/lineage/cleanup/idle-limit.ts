import type { Settings } from "#core/schemas/lineage.ts";
import { logError } from "#platform/log.ts";
import type { LineageContext } from "../context.ts";
import { stateOf } from "../state.ts";

/** The lineage's own `expireAfterIdleMs`, or else the deployment's. It refuses a mistyped one. */
export function expirySettingOf(context: LineageContext): Settings["expireAfterIdleMs"] {
  return stateOf(context).settings.expireAfterIdleMs ?? context.ports.defaultExpiryMs?.();
}

/** For the alarm, whose other jobs must go on: under a mistyped default, nothing expires. */
export function idleLimitOf(context: LineageContext): number | undefined {
  try {
    const setting = expirySettingOf(context);
    return setting === "never" ? undefined : setting;
  } catch (error) {
    logError("expiry_not_configured", error, { name: context.name });
    return undefined;
  }
}

/** For a write that has no event. The time of one that has is stored as it is shipped. */
export function noteUse(context: LineageContext): void {
  if (idleLimitOf(context) === undefined) return;
  context.sql.exec("update stream set used_at = ?1 where used_at is not ?1", context.now);
}
