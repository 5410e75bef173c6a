import { expect } from "vitest";
import { cli } from "#test/support/cli.ts";

/** The command line, pointed at one new lineage that has a fresh `plan@1` on `policy@1`. */
export async function shellOn(service) {
  const lineage = service.freshLineage();
  await lineage.facts.set("policy", { version: "v1", value: 1 });
  const dependencies = [{ key: "policy", generation: 1 }];
  const plan = await lineage.artifacts.publish({
    id: "plan",
    kind: "plan",
    payload: 1,
    dependencies,
  });
  const env = { ...service.env, STILLHOLDS_LINEAGE: lineage.name };
  const run = (args, options) => cli(args, { ...options, env: { ...env, ...options?.env } });
  return {
    lineage,
    env,
    run,
    gate: (more) =>
      lineage.gate({ artifact: plan, effect: 1, target: "bank", operation: "pay", ...more }),
    /** Runs a command with `--json`, checks its exit code, and parses what it printed. */
    async json(args, code = 0, options = undefined) {
      const end = args.includes("--") ? args.indexOf("--") : args.length;
      const result = await run(args.toSpliced(end, 0, "--json"), options);
      expect(result.code, result.stderr).toBe(code);
      return JSON.parse(result.stdout);
    },
  };
}
