import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { CLAIM_LIMITS } from "#core/limits.ts";

export interface GitObject {
  id: string;
  type: string;
  /** Absent when the object is over the size limit. */
  bytes?: Buffer;
}

interface Request {
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
}

const HEADER = /^([0-9a-f]{40,64}) (\w+) (\d+)$/;

/** Talks to one `git cat-file --batch`, which answers in the order it is asked. */
export class ObjectReader {
  readonly #requests: Request[] = [];
  #header = "";
  #body: { object: GitObject; size: number; filled: number } | undefined;
  #failure: Error | undefined;
  readonly #watchdog: NodeJS.Timeout;

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    let complaint = "";
    this.#watchdog = setTimeout(() => {
      if (this.#requests.length > 0) child.kill();
    }, CLAIM_LIMITS.gitMs).unref();
    child.stdout.on("data", (chunk: Buffer) => this.#take(chunk));
    child.stderr.on("data", (chunk: Buffer) => {
      complaint = chunk.toString().split("\n")[0] ?? "";
    });
    child.on("error", (error) => this.#fail(`git could not be run (${error.message})`));
    child.on("close", () => this.#fail(`git could not read the repository (${complaint})`));
  }

  read(name: string): Promise<GitObject | undefined> {
    if (this.#failure) return Promise.reject(this.#failure);
    // A second line would be a second request, and shift every later answer.
    if (/[\n\r\0]/.test(name)) return Promise.resolve(undefined);
    return new Promise((resolve, reject) => {
      if (this.#requests.push({ resolve, reject }) === 1) this.#watchdog.refresh();
      // Requests that are made together go out in one write.
      this.child.stdin.cork();
      process.nextTick(() => this.child.stdin.uncork());
      this.child.stdin.write(`${name}\n`);
    });
  }

  close(): void {
    clearTimeout(this.#watchdog);
    this.child.stdin.end();
  }

  #take(chunk: Buffer): void {
    this.#watchdog.refresh();
    for (let at = 0; at < chunk.length; ) {
      at = this.#body ? this.#takeBody(this.#body, chunk, at) : this.#takeHeader(chunk, at);
    }
  }

  #takeHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf("\n", at);
    this.#header += chunk.toString("latin1", at, end < 0 ? chunk.length : end);
    if (end < 0) return chunk.length;
    const [, id, type = "", digits] = HEADER.exec(this.#header) ?? [];
    this.#header = "";
    if (id === undefined) {
      this.#requests.shift()?.resolve(undefined);
    } else {
      const size = Number(digits);
      const bytes = size > CLAIM_LIMITS.fileBytes ? undefined : Buffer.allocUnsafe(size);
      this.#body = { object: { id, type, bytes }, size, filled: 0 };
    }
    return end + 1;
  }

  #takeBody(body: { object: GitObject; size: number; filled: number }, chunk: Buffer, at: number) {
    // A newline follows the content.
    const end = Math.min(chunk.length, at + body.size + 1 - body.filled);
    if (body.object.bytes && body.filled < body.size) {
      chunk.copy(body.object.bytes, body.filled, at, end);
    }
    body.filled += end - at;
    if (body.filled > body.size) {
      this.#body = undefined;
      this.#requests.shift()?.resolve(body.object);
    }
    return end;
  }

  #fail(message: string): void {
    this.#failure ??= new Error(message);
    for (const request of this.#requests.splice(0)) request.reject(this.#failure);
  }
}
