import { PassThrough } from "node:stream";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { messageOf } from "#claims/errors.ts";
import { child } from "#core/pointer.ts";
import type { OpenLink } from "#proxy/links/link.ts";
import { type JsonObject, type Packet, packetWith } from "#proxy/links/packet.ts";
import { streamLink } from "#proxy/links/streams.ts";
import { Relay } from "#proxy/relay.ts";
import { Server } from "#proxy/server.ts";
import { createServer } from "#shared/mcp/server.ts";
import { defineTool } from "#shared/mcp/tool.ts";
import type { Stage } from "./narrator.ts";

const ANSWER_MS = 30_000;

/** The two ends of a connection over stdio. */
function pipe(): [OpenLink, OpenLink] {
  const [there, back] = [new PassThrough(), new PassThrough()];
  return [(events) => streamLink(back, there, events), (events) => streamLink(there, back, events)];
}

/** An ordinary MCP server, which knows nothing of Stillholds. */
async function startShop(order: { balance: number; note: string }): Promise<OpenLink> {
  const about = { title: "", description: "", output: z.object({}) };
  const tools = [
    defineTool({
      ...about,
      name: "get_order",
      readOnly: true,
      input: z.object({}),
      run: async () => order,
    }),
    defineTool({
      ...about,
      name: "refund",
      readOnly: false,
      input: z.object({ amount: z.number() }),
      async run({ amount }) {
        order.balance -= amount;
        return { refunded: amount };
      },
    }),
  ];
  const [input, output] = [new PassThrough(), new PassThrough()];
  const explain = (error: unknown) => ({ code: "failed", detail: messageOf(error) });
  await createServer({ tools, explain }).connect(new StdioServerTransport(input, output));
  return (events) => streamLink(output, input, events);
}

function linesOf(answer: Packet | string): string[] {
  const content = typeof answer === "string" ? answer : answer.result?.content;
  const texts = Array.isArray(content) ? content.map((block) => child(block, "text")) : [content];
  return texts.join("\n").split("\n");
}

export async function proxyStory({ stillholds, narrator }: Stage): Promise<void> {
  const order = { balance: 900, note: "" };
  const [toProxy, toAgent] = pipe();
  const restsOn = [{ read: "get_order", except: ["/note"] }];
  const relay = new Relay(toAgent, await startShop(order), {
    config: { target: "shop", writes: { refund: { restsOn } } },
    service: async () => stillholds,
    log: () => {},
  });
  const agent = new Server(toProxy, { receive: () => {}, noise: () => {}, closed: () => {} });

  /** Shows what the model is told, and checks whether it is an error and what the shop then holds. */
  async function call(name: string, args: JsonObject, isError: boolean, balance: number) {
    const request = packetWith({ id: 0, method: "tools/call", params: { name, arguments: args } });
    const answer = await agent.ask(request, ANSWER_MS);
    const [first = "", ...more] = linesOf(answer);
    const failed = typeof answer === "string" || answer.result?.isError !== false;
    narrator.show(name, first, [failed, order.balance], [isError, balance]);
    for (const line of more) narrator.note(`${" ".repeat(15)}${line}`);
  }

  try {
    narrator.step("An agent reaches a shop's MCP server through the proxy, and reads an order");
    narrator.note("The configuration says that a refund rests on all of the order but its note.");
    await call("get_order", {}, false, 900);

    narrator.step("Someone else refunds most of it. The agent does not know, and refunds 400");
    order.balance = 120;
    await call("refund", { amount: 400 }, true, 120);

    narrator.step(
      "The agent reads again. Someone adds a note, which does not matter, and it refunds 100",
    );
    await call("get_order", {}, false, 120);
    order.note = "Customer rang";
    await call("refund", { amount: 100 }, false, 20);

    narrator.step("Its own refund changed the order. That is no conflict, so it can go on");
    await call("refund", { amount: 20 }, false, 0);
    narrator.note(
      "For your own agent: stillholds proxy -- COMMAND, in place of its server's COMMAND.",
    );
  } finally {
    relay.stop();
    await Promise.all([relay.ended(ANSWER_MS), agent.close()]);
  }
}
