import * as z from "zod";
import type { RevisionSelector } from "#core/calls/lineage.ts";
import {
  type Artifact,
  artifact,
  type Reconciliation,
  reconciliation,
} from "#core/schemas/artifact.ts";
import * as field from "#core/schemas/fields.ts";
import {
  allow,
  type Decision,
  denial,
  type GateOnceInput,
  gateOnceInput,
} from "#core/schemas/lease.ts";
import { defineTool, type Tool } from "./tool.ts";

/** The service as the tools see it: over HTTP from the command line, and directly in the Worker. */
export interface ServicePort {
  getArtifact(lineage: string, which: RevisionSelector): Promise<Artifact>;
  gate(lineage: string, input: Omit<GateOnceInput, "callId">): Promise<Decision>;
  reconcile(lineage: string, after: number | undefined): Promise<Reconciliation>;
  isFaulted(lineage: string): Promise<boolean>;
}

const lineage = field.name.describe("The lineage's name.");

const checkArtifactInput = z.strictObject({
  lineage,
  id: field.key.describe("The artifact's id."),
  revision: field.ordinal.optional().describe("The revision that you hold. Default: the latest."),
});
const checkArtifactOutput = z.object({ holds: z.boolean(), faulted: z.boolean(), artifact });

// With a callId, a model could have one allow given to it again and again.
const gateEffectInput = gateOnceInput.omit({ callId: true, ttlMs: true }).extend({
  lineage,
  // Any JSON is taken, but a model that is shown a choice of types tends to send an object as text.
  effect: gateOnceInput.shape.effect.meta({
    type: "object",
    description: "Exactly what will run.",
  }),
});
const gateEffectOutput = z.object({
  ...denial.partial().shape,
  ...allow.partial().shape,
  allowed: z.boolean(),
  decisionId: z.string(),
});

const reconciliationInput = z.strictObject({
  lineage,
  after: field.count.optional().describe("The `next` of the page before."),
});

/** With `defaultLineage`, a call may leave its lineage out. */
export function serviceTools(service: ServicePort, defaultLineage?: string): Tool[] {
  const optional = defaultLineage && { lineage: lineage.default(defaultLineage) };
  return [
    defineTool({
      name: "check_artifact",
      title: "Check an artifact",
      description:
        "Says whether a saved plan or other artifact still rests on facts that hold, and if not, what changed. " +
        "This permits nothing: call gate_effect before you act.",
      readOnly: true,
      scope: "read",
      input: optional ? checkArtifactInput.extend(optional) : checkArtifactInput,
      output: checkArtifactOutput,
      async run({ lineage, id, revision }) {
        const artifact = await service.getArtifact(lineage, { id, revision: revision ?? "latest" });
        // A fault may have cut an invalidation short, and left a stale revision marked fresh.
        const faulted = await service.isFaulted(lineage);
        const holds = artifact.status === "fresh" && !artifact.retiredAt && !faulted;
        return { holds, faulted, artifact };
      },
    }),
    defineTool({
      name: "gate_effect",
      title: "Gate an effect",
      description:
        "Asks whether one effect may run now on the strength of an artifact. Call it just before you act, " +
        "and act only if `allowed` is true, with exactly this effect. It does not run the effect. " +
        "Put the versions of facts that you have just read in `reads`. An `onceKey` is allowed one time only.",
      readOnly: false,
      scope: "gate",
      input: optional ? gateEffectInput.extend(optional) : gateEffectInput,
      output: gateEffectOutput,
      run: ({ lineage, ...request }) => service.gate(lineage, request),
    }),
    defineTool({
      name: "get_reconciliation_plan",
      title: "Get the reconciliation plan",
      description:
        "Lists a lineage's stale artifacts in the order in which to redo them, each with its cause, " +
        "and the artifacts that can be kept. If `next` is not null, call again with it as `after`.",
      readOnly: true,
      scope: "read",
      input: optional ? reconciliationInput.extend(optional) : reconciliationInput,
      output: reconciliation,
      run: ({ lineage, after }) => service.reconcile(lineage, after),
    }),
  ];
}
