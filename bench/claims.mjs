// Times `stillholds check` against asking git about each claim in turn.
// Run it after a build: node bench/claims.mjs [CLAIMS]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const CLAIMS = Number(process.argv[2] ?? 10_000);
const RUNS = 7;
/** The baseline is linear in the claims and would take minutes, so a sample is scaled up. */
const BASELINE_SAMPLE = Math.min(200, CLAIMS);
const TARGET = { ratio: 100, megabytes: 300 };

const cliPath = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
const fileOf = (index) => `src/area-${index % 100}/file-${index}.ts`;

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const median = (work) =>
  Array.from({ length: RUNS }, () => timed(work)).sort((a, b) => a - b)[RUNS >> 1];

function repository(name, count, evidenceOf = fileOf) {
  const cwd = join(scratch, name);
  mkdirSync(cwd);
  const settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0"].flatMap(
    (each) => ["-c", each],
  );
  const git = (...args) =>
    execFileSync("git", [...settings, ...args], { cwd, env, encoding: "utf8" });
  const commit = (files, content) => {
    for (let index = 0; index < files; index++) {
      mkdirSync(dirname(join(cwd, fileOf(index))), { recursive: true });
      writeFileSync(join(cwd, fileOf(index)), `export const value = ${index} + ${content};\n`);
    }
    git("add", "--all");
    git("commit", "--quiet", "--message=change");
  };
  const cli = (args, { node = [], ...options } = {}) =>
    spawnSync(process.execPath, [...node, cliPath, ...args], {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
      ...options,
    });
  git("init", "--quiet");
  commit(count, 0);
  const pinned = git("rev-parse", "HEAD").trim();
  const lines = Array.from({ length: count }, (_, index) =>
    JSON.stringify({
      text: `Claim ${index}`,
      while: [{ type: "git_paths_unchanged", paths: [evidenceOf(index)] }],
    }),
  );
  const importMs = timed(() => cli(["import", "-"], { input: lines.join("\n") }));
  commit(0);
  git("gc", "--quiet");
  return { git, commit, cli, pinned, importMs, count };
}

/** One more run counts processes and memory, and proves that the answer is the right one. */
function measure(label, { cli, count }, stale, flags = []) {
  const args = ["check", "--json", ...flags];
  const trace = join(scratch, "trace");
  rmSync(trace, { force: true });
  const probe =
    'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const { stdout, stderr } = cli(args, {
    node: ["--import", probe],
    env: { ...env, GIT_TRACE: trace },
  });
  const { counts } = JSON.parse(stdout);
  if (counts.stale !== stale || counts.valid !== count - stale)
    throw new Error(`${label}: ${JSON.stringify(counts)}`);
  return {
    label,
    ms: Math.round(median(() => cli(args))),
    megabytes: Math.round(Number(stderr) / 1024),
    gitProcesses: readFileSync(trace, "utf8").match(/built-in: git/g).length,
  };
}

function baselineMs({ git, pinned }) {
  const sampleMs = timed(() => {
    for (let index = 0; index < BASELINE_SAMPLE; index++) {
      git("rev-parse", "--show-toplevel");
      git("rev-parse", "HEAD");
      git("cat-file", "-e", pinned);
      git("merge-base", "--is-ancestor", pinned, "HEAD");
      git("diff", "--name-only", pinned, "HEAD", "--", fileOf(index));
    }
  });
  return (sampleMs / BASELINE_SAMPLE) * CLAIMS;
}

try {
  const nodeMs = Math.round(median(() => execFileSync(process.execPath, ["-e", ""])));
  const rows = [
    { label: "Node's own start", ms: nodeMs },
    measure("10 claims", repository("small", 10), 0),
  ];
  const large = repository("large", CLAIMS);
  const main = measure(`${CLAIMS} claims, all valid`, large, 0);
  const baseline = Math.round(baselineMs(large));
  rows.push(main, measure("  with --include-uncommitted", large, 0, ["--include-uncommitted"]));
  large.commit(CLAIMS, 1);
  rows.push(measure("  all stale, each explained", large, CLAIMS, ["--no-write"]));
  const globbed = repository("globs", CLAIMS, (index) => fileOf(index).replace(/ts$/, "*"));
  rows.push(measure("  each with a glob of its own", globbed, 0));
  rows.push({ label: "  importing them (one run)", ms: Math.round(large.importMs) });
  rows.push({
    label: `Five git processes a claim (from ${BASELINE_SAMPLE})`,
    ms: baseline,
    gitProcesses: 5 * CLAIMS,
  });

  console.log(
    `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, medians of ${RUNS} whole runs`,
  );
  console.table(Object.fromEntries(rows.map(({ label, ...figures }) => [label, figures])));
  const ratio = Math.round(baseline / main.ms);
  console.log(`check is ${ratio} times as fast as the baseline (target: ${TARGET.ratio}).`);
  const heavy = rows.some(({ megabytes }) => megabytes >= TARGET.megabytes);
  if (ratio < TARGET.ratio || heavy) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
