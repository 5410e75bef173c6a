import * as z from "zod";
import { RULE_LIMITS } from "../limits.ts";
import { flawInTemplate } from "../rules/template.ts";
import { deduplicatesForMs } from "./approval.ts";
import * as field from "./fields.ts";
import { ASSURANCES } from "./lease.ts";
import { checkNarrowing, narrowingShape } from "./narrowing.ts";

export const RULE_MODES = ["enforce", "shadow"] as const;

const template = field.label.superRefine((text, context) => {
  const message = flawInTemplate(text);
  if (message) context.addIssue({ code: "custom", message });
});

const requiredFact = z
  .strictObject({
    source: template.optional(),
    key: template,
    ...narrowingShape,
    reread: z.boolean().optional().describe("The gate call must also carry a read of the fact."),
  })
  .superRefine(checkNarrowing);
export type RequiredFact = z.infer<typeof requiredFact>;

const match = z.strictObject({
  target: field.target.optional(),
  operation: field.label.optional(),
  prefixes: field
    .list(field.name, RULE_LIMITS.prefixes)
    .refine((names) => names.length > 0, "must not be empty, or the rule would match nothing")
    .optional()
    .describe("The lineage's name starts with one of these."),
  when: z
    .string()
    .min(1, "must not be empty")
    .optional()
    .describe(
      "CEL over `effect`, `target` and `operation`. If it cannot be evaluated, it matches.",
    ),
});

const requirements = z.strictObject({
  approvals: field.count
    .max(RULE_LIMITS.approvals)
    .optional()
    .describe("How many keys must approve."),
  facts: field.list(requiredFact, RULE_LIMITS.facts).optional(),
  assurance: z.enum(ASSURANCES).optional().describe("The least assurance."),
  lineage: template.optional().describe("The only lineage in which the effect may run."),
  onceKey: template.optional().describe("Set by the service."),
  deduplicatesForMs: deduplicatesForMs.optional(),
});

export const ruleInput = z.strictObject({
  match: match.optional(),
  require: requirements.optional(),
  mode: z.enum(RULE_MODES).optional().describe("`enforce` by default."),
});
export type RuleInput = z.infer<typeof ruleInput>;

/** A rule's terms, with the defaults filled in. */
export const ruleTerms = z.object({ match, require: requirements, mode: z.enum(RULE_MODES) });
export type RuleTerms = z.infer<typeof ruleTerms>;

/** A rule as a lineage is given it. */
const ruleInForce = z.object({
  name: z.string(),
  version: field.ordinal.describe("The `seq` of the event in the service's history that set it."),
  ...ruleTerms.shape,
});
export type RuleInForce = z.infer<typeof ruleInForce>;

/** How a decision names a rule. */
export const ruleMet = ruleInForce.pick({ name: true, version: true, mode: true });
export type RuleMet = z.infer<typeof ruleMet>;

export const rule = ruleInForce
  .extend({ updatedAt: field.time, updatedBy: z.string() })
  .meta({ id: "Rule" });
export type Rule = z.infer<typeof rule>;

export const ruleAnswer = z.object({ rule });
export const ruleList = z.object({ rules: z.array(rule) });
export type RuleList = z.infer<typeof ruleList>;
