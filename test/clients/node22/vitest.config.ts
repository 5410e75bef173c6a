// The tests of the frameworks and of MCP once more, on a newer Node and with this folder's `ai`.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  root: here("../../.."),
  resolve: {
    alias: [
      { find: /^ai$/, replacement: here("node_modules/ai/dist/index.js") },
      { find: /^ai\/test$/, replacement: here("node_modules/ai/dist/test/index.js") },
    ],
  },
  test: {
    include: ["test/integrations/*.test.ts", "test/shared/mcp/*.test.ts"],
    exclude: ["**/{memory,python,langgraph-durable}.test.ts"],
    // For the examples, which run as programs of their own.
    env: {
      NODE_OPTIONS: `--import ${new URL("register.mjs", import.meta.url)}`,
      STILLHOLDS_TEST_AI: "7",
    },
    expect: { poll: { timeout: 60_000 } },
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
