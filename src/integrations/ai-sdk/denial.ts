import { asSchema, type FlexibleSchema, jsonSchema } from "ai";
import type { DenialCode } from "#core/codes.ts";
import type { Denial } from "#core/schemas/lease.ts";

const TYPE = "stillholds.denial";

type Shown = Pick<Denial, "code" | "detail" | "changed" | "suspect" | "approval" | "unmet">;

/** What the model gets in place of the tool's output. The tool did not run. */
export type ToolDenial = Shown & {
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
  approval_required:
    "The tool did not run yet, because a person must approve it. Tell the user. Once it is approved, call the tool again with the same arguments.",
  approval_refused:
    "The tool did not run, because it was not approved. Tell the user, and do not ask again unless they want you to.",
  dependency_unverified:
    "The tool did not run, because a fact could not be checked. Nothing is known to have changed. Tell the user, or try later.",
};

export function toolDenial(denial: Shown & Pick<ToolDenial, "decisionId">): ToolDenial {
  const { code, detail, changed, suspect, approval, unmet, decisionId } = denial;
  return {
    type: TYPE,
    allowed: false,
    code,
    detail,
    next: NEXT[code] ?? STOP,
    ...(changed && { changed }),
    ...(suspect && { suspect }),
    ...(approval && { approval }),
    ...(unmet && { unmet }),
    ...(decisionId && { decisionId }),
  };
}

/** The denial of a retry. The first try may be the very thing that changed the facts. */
export function afterUnknownOutcome(denial: Denial): ToolDenial {
  const next =
    "An earlier call with these arguments failed, and may have taken effect. It cannot be tried again. Tell the user to have it checked.";
  return { ...toolDenial(denial), next };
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
