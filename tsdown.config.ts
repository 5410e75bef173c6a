import { defineConfig } from "tsdown";
import { licenceNotices } from "./scripts/licence-notices.mjs";

/** These packages carry native builds too, so only their wasm is shipped. */
const grammars = [
  "tree-sitter-typescript/tree-sitter-typescript.wasm",
  "tree-sitter-typescript/tree-sitter-tsx.wasm",
  "tree-sitter-python/tree-sitter-python.wasm",
  "tree-sitter-go/tree-sitter-go.wasm",
  "tree-sitter-rust/tree-sitter-rust.wasm",
].map((path) => `node_modules/${path}`);

const checks = { pluginTimings: false };

export default defineConfig([
  {
    // One build, so that every entry point shares the SDK's classes. A chunk that needs Node is
    // reached only from the entry points that do.
    name: "library",
    entry: {
      index: "src/client/index.ts",
      target: "src/target/index.ts",
      claims: "src/claims/index.ts",
      langgraph: "src/integrations/langgraph/index.ts",
      "ai-sdk": "src/integrations/ai-sdk/index.ts",
      memory: "src/integrations/memory/index.ts",
    },
    platform: "neutral",
    dts: true,
    checks,
    // The parsers are bundled, as their packages would install several times what is used of them.
    deps: {
      neverBundle: [/^node:/, "fs/promises", "module"],
      onlyBundle: ["@babel/parser", "web-tree-sitter"],
    },
    // tree-sitter looks for this beside the chunk that holds it.
    copy: [{ from: "node_modules/web-tree-sitter/web-tree-sitter.wasm", to: "dist" }],
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
    plugins: [licenceNotices("library.licences.txt")],
    outputOptions: { chunkFileNames: "library-[name]-[hash].js" },
  },
  {
    // `stillholds check` runs on every commit, and loading modules is most of its time. So all
    // that it needs is one chunk, its libraries included.
    name: "cli",
    entry: { cli: "src/cli/main.ts" },
    platform: "node",
    fixedExtension: false,
    dts: false,
    checks,
    deps: {
      onlyBundle: false,
      alwaysBundle: [
        /^zod\/(mini|v4\/locales\/en\.js)$/,
        /^(commander|canonicalize|@lezer\/markdown|micromark-util-decode-string|picomatch|@noble\/hashes|@exodus\/bytes)/,
        // The MCP SDK imports it, and as an optional peer it may not be installed.
        /^@opentelemetry\/api$/,
      ],
    },
    outputOptions: {
      chunkFileNames: "cli-[name]-[hash].js",
      codeSplitting: { groups: [{ name: "start", test: /commands[/\\]claims[/\\]check\.ts$/ }] },
    },
    copy: grammars.map((from) => ({ from, to: "dist/grammars" })),
    plugins: [licenceNotices("cli.licences.txt", grammars)],
  },
  {
    name: "console",
    entry: { console: "src/console/main.tsx" },
    outDir: "dist/console",
    platform: "browser",
    target: "es2022",
    dts: false,
    checks,
    minify: true,
    deps: { alwaysBundle: () => true, onlyBundle: false },
    copy: [{ from: "src/console/public/*", to: "dist/console" }],
    plugins: [licenceNotices("licences.txt")],
  },
  {
    name: "worker",
    entry: { worker: "src/local/index.ts" },
    tsconfig: "tsconfig.worker.json",
    platform: "neutral",
    dts: false,
    checks,
    deps: { alwaysBundle: () => true, neverBundle: [/^(cloudflare|node):/], onlyBundle: false },
    inputOptions: {
      resolve: {
        conditionNames: ["workerd", "worker", "browser", "import"],
        mainFields: ["module", "main"],
      },
    },
    outputOptions: { codeSplitting: false },
    plugins: [licenceNotices("worker.licences.txt")],
  },
]);
