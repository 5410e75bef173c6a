import type { Caller } from "#core/access.ts";
import type { LineageStatus, Settings } from "#core/schemas/lineage.ts";
import { timestamp } from "#core/time.ts";
import { failingEndpoints } from "#objects/notify/endpoints.ts";
import { outboxStatus } from "#platform/object/outbox.ts";
import { expirySettingOf } from "../cleanup/idle-limit.ts";
import type { LineageContext } from "../context.ts";
import { countUnknownOutcomes } from "../leases/unsettled.ts";
import {
  ensureLineage,
  exists,
  faultOf,
  isFaulted,
  settingsOf,
  stateOf,
  updateState,
} from "../state.ts";

export function status(context: LineageContext): LineageStatus {
  const state = stateOf(context);
  return {
    name: context.name,
    createdAt: timestamp(state.createdAt),
    epoch: state.epoch,
    faulted: isFaulted(context),
    fault: faultOf(context),
    recovering: state.recoveredUpTo !== null,
    restoring: state.restoring !== null || undefined,
    settings: shownSettings(context),
    history: outboxStatus(context),
    unknownOutcomes: countUnknownOutcomes(context) || undefined,
    failingEndpoints: failingEndpoints(context),
  };
}

function shownSettings(context: LineageContext): Settings {
  return { ...settingsOf(context), expireAfterIdleMs: expirySettingOf(context) };
}

/** Settings that are left out stay as they are. They may come before the lineage's first fact. */
export function putSettings(
  context: LineageContext,
  changes: Partial<Settings>,
  caller: Caller,
): Settings {
  return context.transact(caller, () => {
    if (Object.keys(changes).length === 0) return shownSettings(context);
    if (exists(context))
      updateState(context, { settings: { ...stateOf(context).settings, ...changes } });
    else ensureLineage(context, changes);
    const settings = shownSettings(context);
    context.record("settings.changed", settings);
    return settings;
  });
}
