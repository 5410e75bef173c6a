import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";

/** A real git repository, the pushes that GitHub would send for it, and its API on loopback. */
export function gitRepository(now) {
  const cwd = tempFolder();
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd,
      env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  const lines = (...args) =>
    git(...args)
      .split(/[\0\n]/)
      .filter(Boolean);
  const head = () => git("rev-parse", "HEAD");
  git("init", "-b", "main");
  let edits = 0;

  /** Edits files and commits whatever has changed. */
  function commit(...paths) {
    for (const path of paths) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), `edit ${++edits}\n`);
    }
    git("add", "-A");
    git("commit", "-m", "Edit");
    return head();
  }

  /** The payload for everything since the last push. */
  let pushed = commit("src/auth/jwt.ts", "src/pay/refund.ts", "README.md");
  function push() {
    const [before, after] = [pushed, head()];
    pushed = after;
    const commits = lines("rev-list", "--reverse", `${before}..${after}`).map((id) => {
      const changes = lines("diff", "-z", "--name-status", "--no-renames", `${id}^`, id);
      const of = (kind) => changes.filter((_, index) => index % 2 && changes[index - 1] === kind);
      return { id, added: of("A"), removed: of("D"), modified: of("M") };
    });
    const forced = git("merge-base", before, after) !== before;
    const repository = { id: 7, full_name: "acme/shop", pushed_at: Math.floor(now() / 1000) };
    return { ref: "refs/heads/main", before, after, forced, commits, repository };
  }

  function compare(base, tip) {
    const shared = git("merge-base", base, tip);
    const files = lines("diff", "--name-status", "-M", shared, tip).map((line) => {
      const [, from, to] = line.split("\t");
      return to ? { filename: to, previous_filename: from } : { filename: from };
    });
    const status = shared === base ? "ahead" : shared === tip ? "behind" : "diverged";
    return { status, files: files.slice(0, 300) };
  }

  function tree(id, recursive, most) {
    const entries = lines("ls-tree", "-z", ...(recursive ? ["-r", "-t"] : []), id).map((line) => {
      const [mode, type, sha, path] = line.split(/[ \t]/);
      return { mode, type, sha, path };
    });
    const truncated = recursive && entries.length > most;
    return { truncated, tree: truncated ? entries.slice(0, most) : entries };
  }

  async function serveApi({ treeEntries = Infinity } = {}) {
    const api = await startOrigin({
      "*"({ path, query, headers }) {
        if (headers.authorization !== "Bearer t0ken") return { status: 401 };
        const [, route, rest] = /^\/repos\/acme\/shop\/(git\/ref|git\/trees|compare)\/(.+)$/.exec(
          path,
        );
        const json = (value, more) => ({ headers: more, body: JSON.stringify(value) });
        const etag = `"${head()}"`;
        try {
          if (route === "compare") return json(compare(...rest.split("...")));
          if (route === "git/trees") return json(tree(rest, query.has("recursive"), treeEntries));
        } catch {
          return { status: 404 };
        }
        return headers["if-none-match"] === etag
          ? { status: 304 }
          : json({ object: { sha: head() } }, { etag });
      },
    });
    onTestFinished(api.close);
    return api;
  }

  return { git, head, commit, push, serveApi };
}
