import type * as z from "zod";
import type { Scope } from "#core/access.ts";
import { validate } from "#core/validate.ts";

interface Description {
  name: string;
  title: string;
  description: string;
  readOnly: boolean;
  /** What a key needs for it, if the tool uses the service. */
  scope?: Scope;
  input: z.ZodObject;
  output: z.ZodObject;
}

export interface Tool extends Description {
  /** Checks the arguments, then does the work. */
  call(args: unknown): Promise<object>;
}

/** One definition gives a tool its validation and its entry in the list, on either transport. */
export function defineTool<Input extends z.ZodObject>({
  run,
  ...description
}: Description & { input: Input; run(input: z.infer<Input>): Promise<object> }): Tool {
  return {
    ...description,
    call: async (args) => run(validate(description.input, args ?? {}, "arguments")),
  };
}
