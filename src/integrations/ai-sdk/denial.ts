import { asSchema, type FlexibleSchema, jsonSchema } from "ai";
import type { DenialCode } from "#core/codes.ts";
import type { Denial } from "#core/schemas/lease.ts";

const TYPE = "stillholds.denial";

/** What the model gets in place of the tool's output. The tool did not run. */
export type ToolDenial = Pick<Denial, "code" | "detail" | "changed" | "suspect"> & {
  type: typeof TYPE;
  allowed: false;
  /** What the model should do about it. */
  next: string;
  decisionId?: string;
};

const REPLAN =
  "The tool did not run. Look up the current facts and decide again. If the action is still right, make a new call.";
const STOP = "The tool did not run, and calling it again will not help. Tell the user why.";

/** The service's own advice is about leases and revisions, which a model cannot act on. */
const NEXT: Partial<Record<DenialCode, string>> = {
  lease_stale: REPLAN,
  artifact_stale: REPLAN,
  artifact_retired: REPLAN,
  effect_not_authorized: REPLAN,
  effect_already_used: "This action was already started once. Do not call the tool for it again.",
  dependency_unverified:
    "The tool did not run, because a fact could not be checked. Nothing is known to have changed. Tell the user, or try later.",
};

export function toolDenial(
  denial: Pick<ToolDenial, "code" | "detail" | "changed" | "suspect" | "decisionId">,
): ToolDenial {
  const { code, detail, changed, suspect, decisionId } = denial;
  return {
    type: TYPE,
    allowed: false,
    code,
    detail,
    next: NEXT[code] ?? STOP,
    ...(changed && { changed }),
    ...(suspect && { suspect }),
    ...(decisionId && { decisionId }),
  };
}

/**
 * Tells a denial from the tool's own output.
 *
 * @example if (isToolDenial(part.output)) show(part.output.detail);
 */
export function isToolDenial(output: unknown): output is ToolDenial {
  return typeof output === "object" && output !== null && "type" in output && output.type === TYPE;
}

/** Stored chats are checked against a tool's output schema, so that must admit a denial. */
export function orDenial<Output>(given: FlexibleSchema<Output>) {
  const schema = asSchema(given);
  const { validate } = schema;
  return jsonSchema<Output | ToolDenial>(
    async () => {
      const { $schema, definitions, ...own } = await schema.jsonSchema;
      const anyOf = [own, { properties: { type: { const: TYPE } }, required: ["type"] }];
      return { $schema, definitions, anyOf };
    },
    {
      validate:
        validate && ((value) => (isToolDenial(value) ? { success: true, value } : validate(value))),
    },
  );
}
