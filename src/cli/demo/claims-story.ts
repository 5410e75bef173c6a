import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { addClaim } from "#claims/add.ts";
import { checkClaims } from "#claims/check.ts";
import { neutralEnvironment } from "#claims/git/locate.ts";
import { renderRules } from "#claims/rules/render.ts";
import { reportLines } from "../commands/claims/check.ts";
import { headline } from "../commands/claims/explain.ts";
import { type Line, paint, print } from "../io/output.ts";

const AUTH_RULE = "Auth uses JWTs: send them in the Authorization header.";
const TEST_RULE = "Run `npm test` before you push.";
const AUTH_FILE = "src/auth/verify.ts";

const FIRST_FILES = {
  "CLAUDE.md": `# Working here\n\n- ${AUTH_RULE}\n- ${TEST_RULE}\n`,
  "package.json": '{ "scripts": { "test": "node --test" } }\n',
  [AUTH_FILE]: "export const verify = (request) => decodeJwt(request.headers.authorization);\n",
};

function committer(cwd: string) {
  // The user's own signing keys and hooks have no part in this.
  const env = { ...neutralEnvironment(), GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd, env, stdio: "pipe" });
  git("init");
  return (message: string, files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    git("add", "--all");
    git("commit", "--message", message);
  };
}

function step(story: string, command: string, output: Line[]): void {
  const indented = output.map((line) =>
    typeof line === "string" ? line && `  ${line}` : { ...line, start: `  ${line.start}` },
  );
  print([paint("bold", story), paint("dim", `  $ ${command}`), ...indented, ""]);
}

async function tell(cwd: string): Promise<boolean> {
  const commit = committer(cwd);
  commit("Add JWT auth", FIRST_FILES);
  step(
    "1. A new repository tells its agents how things work.",
    "cat CLAUDE.md",
    FIRST_FILES["CLAUDE.md"].trimEnd().split("\n"),
  );

  const auth = await addClaim(
    {
      text: "Auth uses JWTs",
      source: "CLAUDE.md:3",
      while: [{ type: "git_paths_unchanged", paths: ["src/auth/**"] }],
    },
    { cwd },
  );
  step(
    "2. One rule is tied to the code that makes it true.",
    `stillholds add "Auth uses JWTs" --evidence 'src/auth/**' --source CLAUDE.md:3`,
    [headline(auth)],
  );

  commit("Add billing", { "src/billing.ts": "export const currency = 'EUR';\n" });
  const before = await checkClaims({ cwd });
  step(
    "3. A commit adds billing. That has nothing to do with auth.",
    "stillholds check",
    reportLines(before),
  );

  commit("Switch to session cookies", {
    [AUTH_FILE]: "export const verify = (request) => findSession(request.cookies.session);\n",
  });
  const after = await checkClaims({ cwd });
  step(
    "4. A commit swaps JWTs for session cookies, and forgets CLAUDE.md.",
    "stillholds check",
    reportLines(after),
  );

  const { text } = await renderRules("CLAUDE.md", { cwd });
  step(
    "5. The agent gets only the rules that are not known to be wrong.",
    "stillholds render CLAUDE.md",
    text.trimEnd().split("\n"),
  );

  const noticed = !after.ok && after.claims[0]?.changed.join() === AUTH_FILE;
  const filtered = text.includes(TEST_RULE) && !text.includes(AUTH_RULE);
  return auth.state === "verified" && before.claims[0]?.state === "valid" && noticed && filtered;
}

/** Tells the story of one claim in a real, temporary repository. False if a step went otherwise. */
export async function demoClaims(): Promise<boolean> {
  const folder = mkdtempSync(join(tmpdir(), "stillholds-demo-"));
  try {
    return await tell(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
