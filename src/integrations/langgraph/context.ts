import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import type { Lineage } from "#client/lineage.ts";
import type { GraphOptions } from "./options.ts";
import type { FencedRequest, Progress } from "./progress.ts";

/** What a node of either graph works with. It is made anew from the checkpoint each time. */
export interface AnyRun<Options = GraphOptions> {
  options: Options;
  config: LangGraphRunnableConfig;
  lineage: Lineage;
  request: FencedRequest;
  progress: Progress;
}
