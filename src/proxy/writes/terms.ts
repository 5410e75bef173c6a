// What is asked of the gate for one call of a tool.

import { digest } from "#core/digest.ts";
import { assertJson, type Json, parseJson } from "#core/json.ts";
import { LIMITS, PROXY_LIMITS } from "#core/limits.ts";
import { fillTemplate } from "#core/rules/template.ts";
import type { Effect } from "#core/schemas/artifact.ts";
import { type JsonObject, objectAt, quoteLongNumbers, type Request } from "../links/packet.ts";
import type { Session } from "../session.ts";
import { test } from "./grounds.ts";

export interface Terms {
  act: Effect & { effect: JsonObject };
  /** False if long arguments stand in the effect as digests, which nobody could approve. */
  whole: boolean;
  lineage: string;
  onceKey: string | undefined;
  needsApproval: boolean;
}

/** @throws If the call cannot be put to the gate as it is. */
export function termsOf({ tools, target, lineage }: Session, request: Request): Terms {
  // The server gets this very text, so it must be text that every parser reads alike.
  parseJson(quoteLongNumbers(request.text));
  const operation = String(request.params.name);
  const given = objectAt(request.params, "arguments");
  assertJson(given);
  const whole = bytesOf(given) <= LIMITS.valueBytes;
  const act = { effect: whole ? given : withDigests(given), target, operation };

  const settings = tools.write(operation);
  const filled = (name: "lineage" | "onceKey") => {
    const text = settings[name] && fillTemplate(settings[name], { ...act, effect: given });
    if (typeof text === "object") throw new Error(`Its ${name} cannot be made: ${text.flaw}.`);
    return text;
  };
  const { approval = false } = settings;
  return {
    act,
    whole,
    lineage: filled("lineage") ?? lineage,
    onceKey: filled("onceKey"),
    // A condition that cannot be evaluated asks for the approval.
    needsApproval:
      typeof approval === "string"
        ? test("approval", approval, { effect: given }) !== false
        : approval,
  };
}

const bytesOf = (value: Json) => Buffer.byteLength(JSON.stringify(value));

function withDigests(given: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => [
      name,
      bytesOf(value) > PROXY_LIMITS.argumentBytes ? { digest: digest("value", value) } : value,
    ]),
  );
}
