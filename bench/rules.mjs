// Scores `stillholds scan-rules --check` on a folder of checkouts, against a file of labels.
// docs/rules-files.md describes both. Run it after a build:
// STILLHOLDS_RULES_CHECKOUTS=DIR STILLHOLDS_RULES_LABELS=FILE npm run bench -- rules
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const { STILLHOLDS_RULES_CHECKOUTS: checkouts, STILLHOLDS_RULES_LABELS: labels } = process.env;
if (!checkouts || !labels) {
  console.log("Skipped: set STILLHOLDS_RULES_CHECKOUTS and STILLHOLDS_RULES_LABELS.");
  process.exit(0);
}
const cli = fileURLToPath(new URL("../dist/cli.js", import.meta.url));

/** The report, and the CPU time of the command with all of its git processes. */
function scan(cwd) {
  const script = '"$0" "$1" scan-rules --check --json; times >&2';
  const { stdout, stderr } = spawnSync("sh", ["-c", script, process.execPath, cli], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (!stdout) throw new Error(`The check failed in ${cwd}: ${stderr}`);
  const times = [...stderr.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  const seconds = times.reduce((sum, [, minutes, rest]) => sum + minutes * 60 + Number(rest), 0);
  return { report: JSON.parse(stdout), seconds };
}

/** A label may give a whole command or path, where the finding gives its script or its end. */
function matches(label, { path, line, name }) {
  const [a, b] = [label.name, name].map((text) => text.replace(/\/$/, ""));
  return label.path === path && label.line === line && (a.endsWith(b) || b.endsWith(a));
}

const totals = {};
const rows = [];
for (const { repo, commit, dead, fine } of JSON.parse(readFileSync(labels, "utf8")).repositories) {
  const folder = `${repo.replace("/", "+")}@${commit.slice(0, 7)}`;
  if (!existsSync(join(checkouts, folder))) {
    console.log(`Skipped: ${folder} is not in ${checkouts}.`);
    continue;
  }
  const { report, seconds } = scan(join(checkouts, folder));
  const findings = [...report.vanished, ...report.doubtful];
  const among = (list) => (finding) => list.some((label) => matches(label, finding));
  const counts = {
    dead: dead.length,
    found: dead.filter((label) => findings.some((finding) => matches(label, finding))).length,
    failing: report.vanished.length,
    failingTrue: report.vanished.filter(among(dead)).length,
    doubtful: report.doubtful.length,
    doubtfulTrue: report.doubtful.filter(among(dead)).length,
    unlabelled: findings.filter((finding) => !among([...dead, ...fine])(finding)).length,
  };
  for (const [name, amount] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + amount;
  rows.push({ folder, ...counts, cpuSeconds: Number(seconds.toFixed(2)) });
}
if (rows.length === 0) throw new Error(`None of the labelled repositories is in ${checkouts}.`);

console.table(rows);
const seconds = rows.map(({ cpuSeconds }) => cpuSeconds).sort((a, b) => a - b);
console.log(`Dead references found: ${totals.found} of ${totals.dead}`);
console.log(`Failing findings that are true: ${totals.failingTrue} of ${totals.failing}`);
console.log(`Doubtful findings that are true: ${totals.doubtfulTrue} of ${totals.doubtful}`);
console.log(`Findings with no label, counted as false: ${totals.unlabelled}`);
console.log(`CPU seconds: median ${seconds[seconds.length >> 1]}, most ${seconds.at(-1)}`);
