import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { lacks } from "./needs.ts";
import { startOrigin } from "./origin.ts";

const { STILLHOLDS_TEST_MINIO: minio, STILLHOLDS_TEST_GITEA: gitea, PATH } = process.env;
export const lacksMinio = () => lacks(minio, "the minio program in STILLHOLDS_TEST_MINIO");
export const lacksGitea = () => lacks(gitea, "the gitea program in STILLHOLDS_TEST_GITEA");

const NOBODY = 65534;
const newFolder = () => mkdtempSync(join(tmpdir(), "stillholds-test-server-"));

async function freeUrl() {
  const { url, close } = await startOrigin();
  await close();
  return new URL(url);
}

/** Runs a server in `cwd` until `readyUrl` answers. Resolves to the function that ends it. */
async function serve(program, args, options, readyUrl) {
  const child = spawn(program, args, options);
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      output += text;
    });
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${program} ended early:\n${output}`);
    await sleep(100);
  }
  return async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(options.cwd, { recursive: true, force: true, maxRetries: 5 });
  };
}

/** MinIO on loopback, with no console, update check or call home. */
export async function startMinio({ accessKeyId, secretAccessKey }) {
  const [cwd, { origin, host }] = [newFolder(), await freeUrl()];
  const env = {
    PATH,
    HOME: cwd,
    MINIO_ROOT_USER: accessKeyId,
    MINIO_ROOT_PASSWORD: secretAccessKey,
    MINIO_UPDATE: "off",
    MINIO_BROWSER: "off",
    MINIO_CALLHOME_ENABLE: "off",
  };
  const args = ["server", join(cwd, "data"), "--quiet", "--address", host];
  const close = await serve(minio, args, { cwd, env }, `${origin}/minio/health/cluster`);
  return { url: origin, close };
}

/** Gitea on loopback and offline, with the user `acme`, whose token it gives. */
export async function startGitea() {
  const [cwd, { origin, port }] = [newFolder(), await freeUrl()];
  const [program, config] = [join(cwd, "gitea"), join(cwd, "app.ini")];
  // Gitea refuses to run as root, and another user may not reach the folder that it is in.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  copyFileSync(gitea, program);
  const settings = {
    server: `HTTP_ADDR=127.0.0.1\nHTTP_PORT=${port}\nROOT_URL=${origin}/\nOFFLINE_MODE=true\nDISABLE_SSH=true`,
    database: "DB_TYPE=sqlite3\nSQLITE_JOURNAL_MODE=WAL\nSQLITE_TIMEOUT=30000",
    security: "INSTALL_LOCK=true",
    "cron.update_checker": "ENABLED=false",
    picture: "DISABLE_GRAVATAR=true\nENABLE_FEDERATED_AVATAR=false",
    mirror: "ENABLED=false",
    actions: "ENABLED=false",
    log: "LEVEL=Error",
  };
  const sections = Object.entries(settings).map(([name, lines]) => `[${name}]\n${lines}\n`);
  writeFileSync(config, sections.join(""));
  if (user) for (const path of [cwd, config]) chownSync(path, NOBODY, NOBODY);
  const options = { cwd, env: { PATH, HOME: cwd, GITEA_WORK_DIR: cwd }, ...user };
  const run = (...args) => promisify(execFile)(program, ["--config", config, ...args], options);
  await run("migrate");
  const { stdout } = await run(
    ...["admin", "user", "create", "--username", "acme", "--email", "acme@example.com"],
    ...["--random-password", "--must-change-password=false", "--access-token"],
    ...["--access-token-scopes", "all"],
  );
  const [token] = /\b[0-9a-f]{40}\b/.exec(stdout);
  const close = await serve(program, ["--config", config, "web"], options, `${origin}/api/healthz`);
  return { url: origin, token, close };
}
