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
