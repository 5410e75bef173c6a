import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { runExample } from "#test/support/agents.ts";
import { root } from "#test/support/cli.ts";
import { lacks } from "#test/support/needs.ts";
import { sharedService } from "#test/support/service.ts";

const folder = join(root, "test/clients/node22");
const node = existsSync(join(folder, "node_modules")) && process.env.STILLHOLDS_TEST_NODE;
const needs =
  "`npm ci --prefix test/clients/node22`, and Node 22.15 or later in STILLHOLDS_TEST_NODE";

describe.skipIf(lacks(node, needs))("the OpenAI Agents SDK", () => {
  const service = sharedService();

  test("the example pays once, and not on an approval from before the change", async () => {
    const program = [node, "--import", String(pathToFileURL(join(folder, "register.mjs")))];
    expect(await runExample("openai-agents-refund.mjs", service, program)).toEqual([
      "Approved: 8000 cents.",
      expect.stringMatching(/^The model is told: (lease|artifact)_stale/),
      "Approved: 5000 cents.",
      "Paid 5000 cents.",
      "Approved: 5000 cents.",
      "The model is told: effect_already_used.",
      "I refunded 5000 cents.",
    ]);
  });
});
