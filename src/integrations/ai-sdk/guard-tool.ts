import type { FlexibleSchema, InferToolInput, InferToolOutput, Tool } from "ai";
import type { Permit } from "#client/permit.ts";
import { isToolDenial, orDenial, type ToolDenial } from "./denial.ts";
import { admit, type GuardToolOptions, propose, type ToolCall } from "./proposal.ts";

/**
 * The idempotency key of the call that a guarded tool is running.
 *
 * @example execute: (input, call) => payments.refund(input, { idempotencyKey: idempotencyKeyOf(call) })
 */
export function idempotencyKeyOf(call: ToolCall): string {
  if ("idempotencyKey" in call && typeof call.idempotencyKey === "string")
    return call.idempotencyKey;
  throw new TypeError("This call has no idempotency key. Wrap its tool in guardTool.");
}

type Outputs<T> = AsyncIterable<T> | PromiseLike<T> | T;

function isStream<T>(result: Outputs<T>): result is AsyncIterable<T> {
  return typeof result === "object" && result !== null && Symbol.asyncIterator in result;
}

function gated<Input, Output>(
  execute: (input: Input, call: ToolCall) => Outputs<Output>,
  options: GuardToolOptions<Input>,
) {
  async function* runUnder(permit: Permit<Input>, call: ToolCall): AsyncGenerator<Output> {
    // A reader that leaves a stream early ends this generator with neither a result nor an error.
    let report = () => permit.report("unknown");
    let hasAnswered = false;
    let failure: unknown;
    try {
      const keyed = { ...call, idempotencyKey: permit.idempotencyKey };
      const result = execute(structuredClone(permit.effect), keyed);
      for await (const output of isStream(result) ? result : [result]) {
        hasAnswered = true;
        yield output;
      }
      report = () => permit.report("done");
      return;
    } catch (error) {
      report = () => permit.reportError(error);
      failure = error;
    } finally {
      await report();
    }
    // A stream that has begun is not started over.
    const again = hasAnswered ? undefined : await permit.retry(failure);
    if (!again) throw failure;
    yield* runUnder(again, call);
  }
  return async function* (input: Input, call: ToolCall) {
    const permit = await admit(options, input, call);
    if (permit.allowed) yield* runUnder(permit, call);
    else yield permit;
  };
}

async function lastOf<T>(outputs: AsyncIterable<T>): Promise<T | undefined> {
  let last: T | undefined;
  for await (const output of outputs) last = output;
  return last;
}

/** In `ai` 7 a tool has a context, which `Tool` cannot name in a way that also compiles with `ai` 6. */
type WithContext<Given> = "contextSchema" extends keyof Given ? Given : never;

type WithOutput<Given, Input, Output> = Given extends {
  execute?: (input: never, call: infer Call) => unknown;
}
  ? Omit<Given, "execute" | "outputSchema" | "toModelOutput"> & {
      execute: (input: Input, call: Call) => Outputs<Output>;
      outputSchema?: FlexibleSchema<Output>;
    }
  : never;

/**
 * Binds a tool's approval to its exact arguments and to the facts at the time of the call. If
 * either has changed when the tool is to run, the model gets a {@link ToolDenial} instead.
 *
 * @example
 * const refund = guardTool(tool({ inputSchema, needsApproval: true, execute }), {
 *   lineage: ({ orderId }) => stillholds.lineage(`order-${orderId}`),
 *   target: "payments",
 *   operation: "refund",
 *   facts: ({ orderId }) => ({ [`order:${orderId}`]: () => readOrder(orderId) }),
 * });
 */
export function guardTool<Given extends Tool>(
  tool: Given & WithContext<Given>,
  options: GuardToolOptions<InferToolInput<Given>>,
): WithOutput<Given, InferToolInput<Given>, InferToolOutput<Given> | ToolDenial>;
export function guardTool<Input, Output>(
  tool: Tool<Input, Output>,
  options: GuardToolOptions<NoInfer<Input>>,
): Tool<Input, Output | ToolDenial>;
export function guardTool<Input>(tool: Tool, options: GuardToolOptions<Input>): unknown {
  const { execute, outputSchema, toModelOutput } = tool;
  if (!execute) {
    throw new TypeError(
      `The tool for ${options.operation} has no execute function, so there is nothing to guard.`,
    );
  }
  const outputs = gated(execute.bind(tool), options);
  const streams = Object.prototype.toString.call(execute) === "[object AsyncGeneratorFunction]";
  return {
    ...tool,
    outputSchema: outputSchema && orDenial(outputSchema),
    // Not needsApproval: the AI SDK asks that again once the answer has come.
    async onInputAvailable(call) {
      await propose(options, call.input, call);
      await tool.onInputAvailable?.(call);
    },
    execute: streams ? outputs : (input, call) => lastOf(outputs(input, call)),
    toModelOutput:
      toModelOutput &&
      ((result) =>
        isToolDenial(result.output)
          ? { type: "json", value: result.output }
          : toModelOutput(result)),
  } satisfies Tool;
}
