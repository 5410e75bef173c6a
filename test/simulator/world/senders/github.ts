const ABSENT = "0".repeat(40);
const FOLDERS = ["auth", "pay", "docs"];
const REPOSITORY = "acme/shop";

export const GITHUB_KEYS = ["head", "paths:auth/**", "paths:app/(pay)/*.[jt]s"];
const FILES = { auth: "auth/jwt.ts", pay: "app/(pay)/refund.ts", docs: "README.md" };

/** A repository with one branch, the payloads that GitHub sends for it, and its API. */
export function createRepository({ random, scheduler }) {
  const commits = new Map();
  let edits = 0;
  function commit(parent, folder) {
    const id = random.hex(20);
    const files = { ...(commits.get(parent)?.files ?? { auth: 0, pay: 0, docs: 0 }) };
    files[folder] = ++edits;
    commits.set(id, { parent, folder, files });
    return id;
  }
  const ancestry = (id) => (commits.has(id) ? [id, ...ancestry(commits.get(id).parent)] : []);

  const repository = {
    name: REPOSITORY,
    head: commit(undefined, "docs"),
    /** Every commit where the branch has been. */
    visited: [],
    isDown: false,
    /** Commits that the API no longer has, unless the branch comes to hold them again. */
    lost: new Set(),

    /** What each key holds at a commit. */
    contentsAt(id) {
      const files = commits.get(id)?.files;
      const contents = files ? [id, files.auth, files.pay] : [null, null, null];
      return Object.fromEntries(GITHUB_KEYS.map((key, index) => [key, contents[index]]));
    },

    /** Moves the branch, and returns the payload of that push. */
    move(how, aheadMs = 0) {
      const before = repository.head;
      const earlier = random.pick(repository.visited.slice(-5)) ?? before;
      const targets = {
        commit: () => commit(before, random.pick(FOLDERS)),
        reset: () => earlier,
        rewrite: () => commit(earlier, random.pick(FOLDERS)),
        delete: () => ABSENT,
      };
      const after = targets[before === ABSENT ? random.pick(["reset", "rewrite"]) : how]();
      if (before !== ABSENT) repository.visited.push(before);
      repository.head = after;
      const known = ancestry(before);
      const added = ancestry(after).filter((id) => !known.includes(id));
      return {
        ref: "refs/heads/main",
        before,
        after,
        forced: before !== ABSENT && after !== ABSENT && !ancestry(after).includes(before),
        // For a new branch, GitHub lists only the commits that no other branch has.
        commits: added
          .slice(0, before === ABSENT ? 1 : undefined)
          .map((id) => ({ added: [], removed: [], modified: [FILES[commits.get(id).folder]] })),
        repository: {
          id: 7,
          full_name: REPOSITORY,
          pushed_at: Math.floor((scheduler.now + aheadMs) / 1000),
        },
      };
    },

    exists: () => repository.head !== ABSENT,

    serve({ pathname }, headers) {
      if (repository.isDown) return { status: 502 };
      const [, route, rest] = /\/(git\/ref|git\/trees|compare)\/(.+)$/.exec(pathname);
      const json = (value, more) => ({ body: JSON.stringify(value), headers: more });
      const [first] = rest.split("...");
      if (repository.lost.has(first) && !ancestry(repository.head).includes(first))
        return { status: 404 };
      if (route === "git/trees") {
        const tree = Object.entries(commits.get(rest).files).map(([folder, edit]) => ({
          path: FILES[folder],
          mode: "100644",
          type: "blob",
          sha: String(edit),
        }));
        return json({ truncated: false, tree });
      }
      if (route === "compare") {
        const [base, tip] = rest.split("...");
        const shared = ancestry(tip).find((id) => ancestry(base).includes(id));
        const differs = (folder) =>
          commits.get(shared).files[folder] !== commits.get(tip).files[folder];
        const files = FOLDERS.filter(differs).map((folder) => ({ filename: FILES[folder] }));
        return json({
          status: shared === base ? "ahead" : shared === tip ? "behind" : "diverged",
          files,
        });
      }
      if (!repository.exists()) return { status: 404 };
      const etag = `"${repository.head}"`;
      if (headers.get("if-none-match") === etag) return { status: 304 };
      return json({ object: { sha: repository.head } }, { etag });
    },
  };
  return repository;
}
