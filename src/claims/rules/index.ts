import type { fixRules as fix } from "./fix.ts";
import type { scanRules as scan } from "./propose.ts";
import type { renderRules as render } from "./render.ts";
import type { checkRules as check } from "./vanished.ts";

// Most callers of the package only check, so the Markdown parser loads with the first of these.

/**
 * Proposes claims for what the agent rules files name. It stores nothing.
 *
 * @example await importClaims((await scanRules()).proposals)
 */
export const scanRules: typeof scan = async (options) =>
  (await import("./propose.ts")).scanRules(options);

/**
 * The names in the agent rules files that are dead or wrong: `vanished` where that is certain, and
 * `doubtful` where it is likely. It needs no store.
 *
 * @example const { vanished } = await checkRules({ file: "CLAUDE.md" });
 */
export const checkRules: typeof check = async (options) =>
  (await import("./vanished.ts")).checkRules(options);

/**
 * Rewrites the dead names whose right spelling is certain, and checks the rules files again.
 *
 * @example const { fixed, vanished } = await fixRules();
 */
export const fixRules: typeof fix = async (options) => (await import("./fix.ts")).fixRules(options);

/**
 * A rules file as it should reach a prompt: stale sentences are left out, and suspect ones are
 * marked. A line that only imports another file gives way to that file, treated likewise.
 *
 * @example const { text } = await renderRules("CLAUDE.md");
 */
export const renderRules: typeof render = async (file, options) =>
  (await import("./render.ts")).renderRules(file, options);
