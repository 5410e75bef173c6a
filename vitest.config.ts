import { availableParallelism } from "node:os";
import { cloudflareTest, readD1Migrations } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

const IN_WORKERD = "test/**/*.workerd.test.ts";
const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    // Most tests wait on another process, so no core needs to be left idle.
    maxWorkers: availableParallelism(),
    expect: { poll: { timeout: 60_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: "node",
          include: ["test/**/*.test.ts"],
          exclude: [IN_WORKERD, "**/node_modules/**"],
          ...timeouts,
        },
      },
      {
        extends: true,
        plugins: [
          cloudflareTest({
            wrangler: { configPath: "wrangler.toml" },
            remoteBindings: false,
            miniflare: {
              // A test binds these as further databases: see test/support/workerd/databases.ts.
              d1Databases: ["SPARE_2", "SPARE_3"],
              bindings: {
                STILLHOLDS_ADMIN_KEY: "admin-key-for-tests",
                STILLHOLDS_REQUESTS_PER_MINUTE: "0",
                STILLHOLDS_LOG_REQUESTS: "false",
                TEST_MIGRATIONS: await readD1Migrations("migrations/d1"),
              },
            },
          }),
        ],
        test: {
          name: "workerd",
          include: [IN_WORKERD],
          // Loaded file by file, these libraries take most of each test file's time.
          deps: {
            optimizer: {
              ssr: {
                enabled: true,
                include: [
                  "zod",
                  "hono",
                  "@hono/zod-openapi",
                  "drizzle-orm",
                  "drizzle-orm/sqlite-core",
                  "drizzle-orm/d1",
                  "drizzle-orm/durable-sqlite",
                  "yaml",
                  "jose",
                ],
              },
            },
          },
          setupFiles: ["test/support/workerd/setup.ts"],
          ...timeouts,
        },
      },
    ],
  },
});
