// The proxy's configuration. docs/proxy.schema.json is made from this, and a test compares the two.
import * as z from "zod";
import { requireCondition } from "#core/cel/expression.ts";
import { NARROWING_LIMITS, PROXY_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { flawInTemplate } from "#core/rules/template.ts";
import * as field from "#core/schemas/fields.ts";
import { checkNarrowing, pointer } from "#core/schemas/narrowing.ts";

/** What each kind of condition can name. */
export const VARIABLES = {
  approval: ["effect"],
  match: ["effect", "args", "seen"],
  where: ["effect", "args", "seen", "item"],
  while: ["effect", "args", "seen", "value", "pinned"],
} as const;

const checked = (flawIn: (text: string) => string | undefined) =>
  z.string().superRefine((text, context) => {
    const message = flawIn(text);
    if (message) context.addIssue({ code: "custom", message });
  });

const condition = (kind: keyof typeof VARIABLES) =>
  checked((text) => {
    try {
      requireCondition("", text, VARIABLES[kind]);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error.message.replace(/^: /, "");
      throw error;
    }
  });

const template = checked(flawInTemplate);
const pointers = z.array(pointer).min(1).max(NARROWING_LIMITS.pointers);

const readSettings = z.strictObject({
  ignore: z.boolean().optional().describe("No write rests on it, and it is never made again."),
  except: pointers.optional().describe("Parts of the result that no write rests on."),
  exceptLines: z
    .array(z.string().min(1))
    .optional()
    .describe("For a result that is text: the starts of lines that no write rests on."),
  share: z
    .boolean()
    .optional()
    .describe("Send the service what a write used of the result, for its approver to see."),
});

const use = z
  .strictObject({
    read: z.string().describe("A tool, a pattern such as `get_*`, or `resources/read`."),
    match: condition("match")
      .optional()
      .describe("CEL. Only the reads whose arguments, `args`, fit the write's, `effect`."),
    required: z.boolean().optional().describe("Deny the write unless such a read was made."),
    items: z
      .strictObject({
        at: pointer.describe("Where the items are, such as `/results/*`."),
        id: pointers.describe("The parts that tell one item from another."),
        where: condition("where").optional().describe("CEL. Only the items for which it is true."),
      })
      .optional()
      .describe("Rest on some items of a list. `fields`, `except` and `while` then judge each."),
    fields: pointers.optional().describe("Only these parts matter."),
    except: pointers.optional().describe("All but these parts matter."),
    while: condition("while").optional().describe("CEL. A change is harmless while it is true."),
  })
  .superRefine(checkNarrowing);

const writeSettings = z.strictObject({
  restsOn: z.array(use).optional().describe("Left out, the write rests on every read, whole."),
  touches: z
    .array(z.string())
    .optional()
    .describe("The reads that it can change. Left out, all are made again around it."),
  approval: z
    .union([z.boolean(), condition("approval")])
    .optional()
    .describe("Whether a person must approve it, or a CEL condition over `effect` that says when."),
  onceKey: template.optional().describe("Such as `refund:{effect.orderId}`."),
  lineage: template.optional().describe("The lineage in which to gate it, if not the proxy's."),
});

const upTo = (most: number, description: string) =>
  z.int().min(1).max(most).optional().describe(description);

export const configSchema = z
  .strictObject({
    $schema: z.string().optional(),
    target: field.target
      .optional()
      .describe(
        "The target of every write, for rules. By default, the name that the server gives.",
      ),
    reads: z
      .record(z.string(), readSettings.nullable())
      .nullish()
      .describe("Tools that only read."),
    writes: z.record(z.string(), writeSettings.nullable()).nullish().describe("Tools that write."),
    limits: z
      .strictObject({
        reads: upTo(PROXY_LIMITS.mostReads, "How many reads are remembered."),
        readsAtOnce: upTo(64, "How many are made again at one time."),
        readMs: upTo(600_000, "How long one may take when it is made again."),
        gateMs: upTo(600_000, "If the gate takes longer, the reads are made once more after it."),
        approvalMs: upTo(PROXY_LIMITS.approvalMs, "How long a call waits for its approval."),
      })
      .optional(),
  })
  .meta({ title: "Configuration of stillholds proxy" });

export type Config = z.infer<typeof configSchema>;
export type ReadSettings = z.infer<typeof readSettings>;
export type WriteSettings = z.infer<typeof writeSettings>;
/** One way in which a write rests on reads. */
export type Use = z.infer<typeof use>;
