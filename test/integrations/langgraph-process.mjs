// Runs one invocation of the workflow on PostgreSQL, and prints the state or dies trying.
import { Command } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { workflow } from "./langgraph-workflow.mjs";

const { setup, postgres, config, input = null, resume, dies } = JSON.parse(process.argv[2]);
const steps = [];
const reach = (point) => {
  if (point === dies) process.kill(process.pid, "SIGKILL");
};

async function around(step, work) {
  steps.push(step);
  reach(`before ${step}`);
  const result = await work();
  reach(`after ${step}`);
  return result;
}

const checkpointer = PostgresSaver.fromConnString(postgres);
const graph = workflow(setup, checkpointer, { around });
const state = await graph.invoke(resume === undefined ? input : new Command({ resume }), config);
console.log(JSON.stringify({ ...state, steps }));
await checkpointer.end();
