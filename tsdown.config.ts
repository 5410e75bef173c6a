import { existsSync } from "node:fs";
import { defineConfig } from "tsdown";

const present = (entries: Record<string, string>) =>
  Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

/** The Rust and Go packages carry native builds too, so only their wasm is shipped. */
const grammars = [
  "tree-sitter-typescript/tree-sitter-typescript.wasm",
  "tree-sitter-typescript/tree-sitter-tsx.wasm",
  "tree-sitter-python/tree-sitter-python.wasm",
  "tree-sitter-go/tree-sitter-go.wasm",
  "tree-sitter-rust/tree-sitter-rust.wasm",
];

export default defineConfig([
  {
    name: "sdk",
    entry: present({ index: "src/client/index.ts", target: "src/target/index.ts" }),
    platform: "neutral",
    dts: true,
    outputOptions: { chunkFileNames: "sdk-[name]-[hash].js" },
  },
  {
    name: "node",
    entry: present({
      cli: "src/cli/main.ts",
      claims: "src/claims/index.ts",
      langgraph: "src/integrations/langgraph/index.ts",
      "ai-sdk": "src/integrations/ai-sdk/index.ts",
      memory: "src/integrations/memory/index.ts",
    }),
    platform: "node",
    fixedExtension: false,
    dts: true,
    // Bundled and shaken, the small form of zod keeps `stillholds check` quick to start.
    deps: { onlyBundle: false, alwaysBundle: [/^zod\/(mini|v4\/locales\/en\.js)$/] },
    copy: grammars.map((path) => ({ from: `node_modules/${path}`, to: "dist/grammars" })),
  },
  {
    name: "console",
    entry: { console: "src/console/main.tsx" },
    outDir: "dist/console",
    platform: "browser",
    target: "es2022",
    dts: false,
    minify: true,
    deps: { alwaysBundle: () => true, onlyBundle: false },
    copy: [{ from: "src/console/public/*", to: "dist/console" }],
  },
  ...(existsSync("src/worker/index.ts")
    ? [
        {
          name: "worker",
          entry: { worker: "src/worker/index.ts" },
          tsconfig: "tsconfig.worker.json",
          platform: "neutral" as const,
          dts: false,
          deps: {
            alwaysBundle: () => true,
            neverBundle: [/^(cloudflare|node):/],
            onlyBundle: false as const,
          },
          inputOptions: {
            resolve: {
              conditionNames: ["workerd", "worker", "browser", "import"],
              mainFields: ["module", "main"],
            },
          },
          outputOptions: { codeSplitting: false },
        },
      ]
    : []),
]);
