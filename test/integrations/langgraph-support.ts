import { randomUUID } from "node:crypto";
import { Command } from "@langchain/langgraph";
import { afterAll, beforeAll, expect } from "vitest";
import { verifyReceipt } from "#client/index.ts";
import { all } from "#test/support/agents.ts";
import { sharedService } from "#test/support/service.ts";
import { durableTarget } from "#test/support/targets.ts";
import { effect, workflow } from "./langgraph-workflow.mjs";

export const RECOVER = { recover: true };
export const promptOf = (state) => state.__interrupt__?.[0].value;

/** A service and a real target for one test file. Each `refund()` is a new order with its plan. */
export function refunds(checkpointer) {
  const service = sharedService({ args: ["--allow-private-urls"] });
  let shop;
  beforeAll(async () => {
    shop = await durableTarget();
  });
  afterAll(() => shop?.close());

  async function refund({ shape = "graph", runsIn = "client", plan = {}, protects } = {}) {
    const { stillholds, url } = service;
    const lineage = service.freshLineage();
    const order = await shop.newOrder();
    const adapter = `shop-${randomUUID()}`;
    const targets = [
      { url: order.url, protects: protects ?? [{ key: "order" }, { key: "policy" }] },
    ];
    await stillholds.adapters.put(adapter, { runsIn, replay: "deduplicated", targets });
    const scopes = ["read", "gate", "authority:shop", `adapter:${adapter}`];
    const { key } = await stillholds.keys.create({ name: "workflow", scopes });

    const token = '"41"';
    const reads = lineage.track();
    await reads.observe("order", () => ({ version: token, value: "paid" }));
    await reads.observe("policy", () => ({ version: "v12", value: 100 }));
    const effects = [{ effect, target: order.url, operation: "refund" }];
    const artifact = await reads.publish({
      id: "plan",
      kind: "plan",
      payload: 0,
      effects,
      ...plan,
    });

    const setup = { url, key, target: order.url, token, adapter, runsIn, shape };
    const config = { configurable: { thread_id: randomUUID() }, durability: "sync" };
    const input = { fencedRequest: { lineage: lineage.name, artifact, effectRef: "draft-1" } };
    const graph = (options) => workflow(setup, checkpointer(), options);
    return {
      lineage,
      order,
      artifact,
      setup,
      config,
      input,
      graph,
      start: (options) => graph(options).invoke(input, config),
      answer: (resume, options) => graph(options).invoke(new Command({ resume }), config),
      goOn: (options) => graph(options).invoke(null, config),
      async expectOneCommit(...states) {
        expect(await order.effects()).toBe(1);
        const attempts = await all(lineage.attempts.list());
        expect(attempts).toMatchObject([{ state: "committed" }]);
        const receipt = await lineage.attempts.receipt(attempts[0]);
        const keys = await stillholds.adapters.signingKeys();
        expect(await verifyReceipt(receipt.jws, keys)).toMatchObject({ valid: true });
        for (const state of states) {
          expect(state.fencedResult).toMatchObject({ status: "committed", receipt });
        }
      },
      async expectStop(state, code, cause) {
        expect(promptOf(state)).toBeUndefined();
        expect(state.fencedResult).toMatchObject({ status: "stopped", code, cause });
        expect(await order.effects()).toBe(0);
      },
    };
  }
  return { service, refund };
}

/** Holds a worker at the first time that it comes to a step, until it is released. */
export function holdAt(step) {
  const gate = {};
  const released = new Promise((resolve) => {
    gate.release = resolve;
  });
  gate.reached = new Promise((resolve) => {
    gate.around = async (at, work) => {
      if (at === step) {
        resolve();
        await released;
      }
      return work();
    };
  });
  return { options: { around: gate.around }, reached: gate.reached, release: gate.release };
}
