import { generateText, simulateReadableStream, streamText, tool, validateUIMessages } from "ai";
import * as mocks from "ai/test";
import { guardTool, idempotencyKeyOf, isToolDenial } from "stillholds/ai-sdk";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { agentOf, all, cutOff, intercepted, outcomesIn, runExample } from "#test/support/agents.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const input = { orderId: "42", cents: 8000 };
const usage = { inputTokens: {}, outputTokens: {} };

/** Makes the given call, or with none says "ok". */
function scripted(call) {
  const content = call
    ? [{ type: "tool-call", toolName: "refund", toolCallId: call, input: JSON.stringify(input) }]
    : [];
  const finishReason = { unified: call ? "tool-calls" : "stop" };
  const chunks = [...content, { type: "finish", finishReason, usage }];
  return new (mocks.MockLanguageModelV4 ?? mocks.MockLanguageModelV3)({
    doGenerate: async () => ({ content, finishReason, usage, warnings: [] }),
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
}

function chat({ own = {}, options = {}, stream = false } = {}) {
  const lineage = service.freshLineage();
  const order = { version: "v1", value: "paid" };
  const execute = vi.fn(async (_, call) => ({ key: idempotencyKeyOf(call) }));
  const inputSchema = z.object({ orderId: z.string(), cents: z.int() });
  // Built anew for each turn, as a request handler would, so that nothing is shared in memory.
  const tools = (through = lineage) => ({
    refund: guardTool(tool({ inputSchema, needsApproval: true, execute, ...own }), {
      lineage: through,
      target: "payments",
      operation: "refund",
      facts: () => ({ order: () => order }),
      ...options,
    }),
  });
  async function turn(messages, { call, through } = {}) {
    const model = scripted(call);
    const settings = { model, messages, tools: tools(through) };
    const result = stream ? streamText(settings) : await generateText(settings);
    const parts = stream ? await all(result.fullStream) : result.content;
    const [{ prompt }] = [...model.doGenerateCalls, ...model.doStreamCalls];
    const added = (await result.responseMessages) ?? (await result.response).messages;
    const after = JSON.parse(JSON.stringify([...messages, ...added]));
    return { parts, messages: after, told: prompt.at(-1).content[0].output };
  }
  /** The model calls the tool, and a person answers. Gives the messages for the next turn. */
  async function ask({ approved = true, call = "call-1", earlier = [] } = {}) {
    const { parts, messages } = await turn([...earlier, { role: "user", content: "Go" }], { call });
    const { approvalId } = parts.find(({ type }) => type === "tool-approval-request");
    const answer = { type: "tool-approval-response", approvalId, approved };
    return [...messages, { role: "tool", content: [answer] }];
  }
  return { lineage, order, execute, tools, turn, ask };
}

test.each([false, true])("an approval runs the tool one time (streaming: %s)", async (stream) => {
  const { lineage, execute, turn, ask } = chat({ stream });
  const approved = await ask();
  expect(execute).not.toHaveBeenCalled();
  expect((await turn(approved)).told.value.key).toMatch(/^[0-9a-f-]{36}$/);
  expect((await turn(approved)).told.value.code).toBe("effect_already_used");
  expect(execute).toHaveBeenCalledOnce();
  expect(await outcomesIn(lineage)).toEqual(["done"]);
});

test.each([false, true])("the model is told what changed (streaming: %s)", async (stream) => {
  const { order, execute, turn, ask } = chat({ stream });
  const approved = await ask();
  order.version = "v2";
  expect((await turn(approved)).told).toMatchObject({
    type: "json",
    value: {
      allowed: false,
      code: "lease_stale",
      changed: [{ key: "order", pinnedVersion: "v1", version: "v2" }],
      next: expect.stringContaining("decide again"),
    },
  });
  expect(execute).not.toHaveBeenCalled();
});

test("arguments that were edited in the stored chat do not run", async () => {
  const { execute, turn, ask } = chat();
  const edited = JSON.parse(JSON.stringify(await ask()).replaceAll(":8000", ":9000"));
  expect((await turn(edited)).told.value.code).toBe("effect_not_authorized");
  expect(execute).not.toHaveBeenCalled();
});

test("a call id that comes again after a denial gets the new facts", async () => {
  const { order, execute, turn, ask } = chat();
  const approved = await ask();
  order.version = "v2";
  const { messages: earlier } = await turn(approved);
  const again = await ask({ earlier });
  expect((await turn(approved)).told.value.code).toBe("artifact_stale");
  await turn(again);
  expect(execute).toHaveBeenCalledOnce();
});

test("the same call from another chat does not renew an old approval", async () => {
  const { order, execute, turn, ask } = chat();
  const approved = await ask();
  order.version = "v2";
  await ask();
  expect((await turn(approved)).told.value.code).toBe("artifact_stale");
  expect(execute).not.toHaveBeenCalled();
});

test("a fact that the service keeps binds the approval too", async () => {
  const { lineage, turn, ask } = chat({ options: { pin: (reads) => reads.fact("policy") } });
  await lineage.facts.set("policy", { version: "v12", value: 100 });
  const approved = await ask();
  await lineage.facts.set("policy", { version: "v13", value: 50 });
  expect((await turn(approved)).told.value.detail).toContain('"policy" changed from v12 to v13');
});

test("a call expires, and its arguments are not stored", async () => {
  const { lineage, ask } = chat({ options: { expiresAfterMs: 3_600_000 } });
  await ask();
  const [{ id, publishedAt, expiresAt }] = await all(lineage.artifacts.list());
  expect(Math.round((Date.parse(expiresAt) - Date.parse(publishedAt)) / 600_000)).toBe(6);
  expect(JSON.stringify(await lineage.artifacts.get(id))).not.toContain("cents");
});

test("a no and an unreachable service both leave the tool alone", async () => {
  const { lineage, execute, turn, ask } = chat();
  expect((await turn(await ask({ approved: false }))).told.type).toBe("execution-denied");
  const through = intercepted(service, lineage, cutOff);
  const { told } = await turn(await ask({ call: "call-2" }), { through });
  expect(told).toEqual({ type: "error-text", value: expect.stringContaining("Could not reach") });
  await expect(
    turn([{ role: "user", content: "Go" }], { call: "call-3", through }),
  ).rejects.toThrow("Could not reach");
  expect(execute).not.toHaveBeenCalled();
});

test("a tool that throws is reported as unknown", async () => {
  const { lineage, execute, turn, ask } = chat();
  execute.mockRejectedValue(new Error("socket hang up"));
  expect((await turn(await ask())).told.type).toBe("error-text");
  expect(await outcomesIn(lineage)).toEqual(["unknown"]);
});

test("a streaming tool with no approval is gated, and keeps its early results and its hook", async () => {
  async function* execute() {
    yield "started";
    yield "paid";
  }
  const own = { needsApproval: false, execute, onInputAvailable: vi.fn() };
  const { lineage, turn } = chat({ own, stream: true });
  const { parts } = await turn([{ role: "user", content: "Go" }], { call: "call-1" });
  const outputs = parts.filter(({ type }) => type === "tool-result").map(({ output }) => output);
  expect(outputs).toEqual(["started", "paid", "paid"]);
  expect(own.onInputAvailable).toHaveBeenCalledOnce();
  expect(await outcomesIn(lineage)).toEqual(["done"]);
});

test("a denial passes the tool's own output schema and conversion", async () => {
  const own = {
    outputSchema: z.object({ key: z.string() }),
    toModelOutput: ({ output }) => ({ type: "text", value: output.key.slice(0, 1) }),
  };
  const { order, tools, turn, ask } = chat({ own });
  expect((await turn(await ask())).told.type).toBe("text");
  const approved = await ask({ call: "call-2" });
  order.version = "v2";
  const { value: denial } = (await turn(approved)).told;
  expect(isToolDenial(denial)).toBe(true);
  const stored = (output) => {
    const part = { type: "tool-refund", toolCallId: "c", state: "output-available", input, output };
    const messages = [{ id: "m", role: "assistant", parts: [part] }];
    return validateUIMessages({ messages, tools: tools() });
  };
  expect(await stored(denial)).toHaveLength(1);
  await expect(stored({ key: 1 })).rejects.toThrow();
});

/** A chat whose tool runs under an agent's key, with no approval of the AI SDK's own. */
async function agentChat(options, lineage = service.freshLineage()) {
  const agent = await agentOf(service);
  const order = { balance: 900, note: "" };
  const { execute, turn } = chat({
    own: { needsApproval: false },
    options: {
      lineage: ({ orderId }) => agent.lineage(`${lineage.name}-${orderId}`),
      facts: () => ({ order: { read: () => ({ value: order }), except: ["/note"] } }),
      ...options,
    },
  });
  async function call(id) {
    const { parts } = await turn([{ role: "user", content: "Go" }], { call: id });
    const { output, error } = parts.find(({ type }) => /^tool-(result|error)$/.test(type));
    return output ?? error;
  }
  return { order, execute, call, person: service.stillholds.lineage(`${lineage.name}-42`) };
}

test("a new call with the same arguments takes up the approval, across a harmless change", async () => {
  const { order, execute, call, person } = await agentChat({ approval: true });
  const { approval, next } = await call("call-1");
  expect(next).toContain("a person must approve");
  expect((await call("call-2")).approval).toEqual({ id: approval.id, state: "pending" });
  await person.approvals.approve(approval);
  order.note = "Leave it at the door.";
  expect(await call("call-3")).toHaveProperty("key");
  expect((await call("call-4")).approval.id).not.toBe(approval.id);
  expect(execute).toHaveBeenCalledOnce();
});

test("a harmful change during the wait voids the approval, and the model sees the diff", async () => {
  const onPending = async ({ id }) => {
    await person.approvals.approve(id);
    order.balance = 12;
  };
  const { order, execute, call, person } = await agentChat({
    approval: { waitMs: 60_000, onPending },
  });
  expect(await call("call-1")).toMatchObject({
    detail: expect.stringContaining("/balance 900 → 12"),
    changed: [{ diff: [{ path: "/balance", from: 900, to: 12 }] }],
  });
  expect(await all(person.approvals.list())).toMatchObject([{ state: "void" }]);
  expect(execute).not.toHaveBeenCalled();
});

test("a rule's approval and onceKey bind every chat", async () => {
  const shared = service.freshLineage();
  const require = { approvals: 1, onceKey: "refund" };
  await service.stillholds.rules.put("chats", { match: { prefixes: [shared.name] }, require });
  const [one, other] = [await agentChat({}, shared), await agentChat({}, shared)];
  await one.person.approvals.approve((await one.call("call-1")).approval);
  expect(await one.call("call-2")).toHaveProperty("key");
  expect((await other.call("call-9")).code).toBe("effect_already_used");
  expect(one.execute).toHaveBeenCalledOnce();
  expect(other.execute).not.toHaveBeenCalled();
});

test("an idempotent API is tried again under one key, also by the model's next call", async () => {
  const { execute, call } = await agentChat({ deduplicatesForMs: 3_600_000, retries: 1 });
  const outage = new Error("503");
  execute.mockRejectedValueOnce(outage).mockRejectedValueOnce(outage);
  expect(await call("call-1")).toBe(outage);
  const { key } = await call("call-2");
  expect(execute.mock.calls.map(([, one]) => idempotencyKeyOf(one))).toEqual([key, key, key]);
});

test("in shadow mode the tool runs despite a denial", async () => {
  const { order, execute, turn, ask } = chat({ options: { shadow: true } });
  const approved = await ask();
  order.version = "v2";
  expect((await turn(approved)).told.value).toHaveProperty("key");
  expect(execute).toHaveBeenCalledOnce();
});

test("the release of ai under test is the one that was asked for", () => {
  expect("MockLanguageModelV4" in mocks ? "7" : "6").toBe(process.env.STILLHOLDS_TEST_AI ?? "6");
});

test("a tool that runs elsewhere is refused", () => {
  expect(chat({ own: { execute: undefined } }).tools).toThrow("no execute function");
});

test("the example replans after a denial", async () => {
  expect(await runExample("ai-sdk-refund.mjs", service)).toEqual([
    "Approved: 8000 cents.",
    expect.stringMatching(/^The model is told: "order:42"/),
    "Approved: 5000 cents.",
    "Paid 5000 cents.",
    "I refunded 5000 cents.",
  ]);
});

test.runIf(process.env.STILLHOLDS_TEST_AI === "7")(
  "the call's own toolApproval and context reach a guarded tool",
  async () => {
    const contextSchema = z.object({ shop: z.string() });
    const { tools, order, execute } = chat({ own: { needsApproval: undefined, contextSchema } });
    const settings = {
      tools: tools(),
      toolApproval: { refund: "user-approval" },
      toolsContext: { refund: { shop: "a" } },
    };
    async function approved(call, meanwhile) {
      const first = await generateText({ ...settings, model: scripted(call), prompt: "Go" });
      const { approvalId } = first.content.find(({ type }) => type === "tool-approval-request");
      const content = [{ type: "tool-approval-response", approvalId, approved: true }];
      Object.assign(order, meanwhile);
      await generateText({
        ...settings,
        model: scripted(),
        messages: [...first.responseMessages, { role: "tool", content }],
      });
    }
    await approved("call-1", { version: "v2" });
    expect(execute).not.toHaveBeenCalled();
    await approved("call-2");
    expect(execute.mock.calls).toMatchObject([[input, { context: { shop: "a" } }]]);
  },
);
