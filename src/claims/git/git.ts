import { isUtf8 } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { dirname, join } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { once, remember } from "../memo.ts";
import { gitEnvironment, gitFolder } from "./locate.ts";
import { type GitObject, ObjectReader } from "./objects.ts";

const SETTINGS = [
  "core.fsmonitor=false",
  "safe.bareRepository=explicit",
  "log.showSignature=false",
  "log.showRoot=false",
];

/** One repository, for the length of one run. Nothing here writes to it. */
export class Git {
  readonly isRepository: boolean;
  readonly #env: NodeJS.ProcessEnv;
  readonly #submodules = new Map<string, Git>();
  readonly #ancestors = new Map<string, Promise<Set<string>>>();
  #reader: ObjectReader | undefined;

  constructor(
    readonly root: string,
    readonly offline: boolean,
  ) {
    this.#env = {
      ...gitEnvironment(root),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_TERMINAL_PROMPT: "0",
      // A partial clone fetches missing objects by itself.
      ...(offline && { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" }),
    };
    this.isRepository = gitFolder(root) !== undefined || this.#env.GIT_DIR !== undefined;
  }

  #spawn(args: string[]): ChildProcessWithoutNullStreams {
    const settings = SETTINGS.flatMap((setting) => ["-c", setting]);
    // Windows looks for a program in its working folder first, and a repository can hold a git.exe.
    const cwd = dirname(process.execPath);
    const child = spawn("git", ["-C", this.root, ...settings, ...args], { cwd, env: this.#env });
    // The exit status reports why git stopped reading.
    child.stdin.on("error", () => {});
    return child;
  }

  /** Runs git to its end. An exit status that is not in `accept` throws. */
  run(args: string[], { input = "", accept = [0] } = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const child = this.#spawn(args);
      const timer = setTimeout(() => child.kill(), CLAIM_LIMITS.gitMs);
      const chunks: Buffer[] = [];
      let bytes = 0;
      let complaint = "";
      child.stdout.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > CLAIM_LIMITS.gitOutputBytes) child.kill();
        else chunks.push(chunk);
      });
      child.stderr.on("data", (chunk: Buffer) => {
        complaint ||= chunk.toString().split("\n")[0] ?? "";
      });
      child.on("error", (error) => reject(new Error(`git could not be run (${error.message})`)));
      child.on("close", (code) => {
        clearTimeout(timer);
        const whole = code !== null && bytes <= CLAIM_LIMITS.gitOutputBytes;
        if (whole && accept.includes(code)) resolve(Buffer.concat(chunks));
        else reject(new Error(`git ${args[0]} failed (${complaint || "it was stopped"})`));
      });
      child.stdin.end(input);
    });
  }

  /** The NUL-ended records that a command prints. */
  async records(args: string[], accept = [0]): Promise<string[]> {
    const output = await this.run(args, { accept });
    const records = isUtf8(output)
      ? output.toString().split("\0")
      : output
          .toString("latin1")
          .split("\0")
          .map((record) => decodeName(Buffer.from(record, "latin1")));
    return records.slice(0, -1);
  }

  /** An object by id or revision. All of them come through one process. */
  object(name: string): Promise<GitObject | undefined> {
    this.#reader ??= new ObjectReader(this.#spawn(["cat-file", "--batch"]));
    return this.#reader.read(name);
  }

  /** The commit that a revision names, if this clone has it. */
  async commit(revision: string): Promise<string | undefined> {
    return (await this.object(`${revision}^{commit}`))?.id;
  }

  readonly head = once(async () => (this.isRepository ? this.commit("HEAD") : undefined));

  readonly isShallow = once(async () =>
    String(await this.run(["rev-parse", "--is-shallow-repository"])).startsWith("true"),
  );

  /** A commit and every ancestor of it that this clone has. */
  ancestors(commit: string): Promise<Set<string>> {
    return remember(this.#ancestors, commit, async () => {
      return new Set(String(await this.run(["rev-list", commit, "--"])).split("\n"));
    });
  }

  submodule(path: string): Git {
    const git = remember(
      this.#submodules,
      path,
      () => new Git(join(this.root, path), this.offline),
    );
    if (git.isRepository) return git;
    throw new Error(`the submodule ${path} is not checked out (git submodule update --init)`);
  }

  close(): void {
    this.#reader?.close();
    for (const git of this.#submodules.values()) git.close();
  }
}

/** Names that are not UTF-8 must stay distinct, which replacement characters would not. */
export const decodeName = (bytes: Buffer) => bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
