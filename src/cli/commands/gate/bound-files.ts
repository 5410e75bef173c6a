import { createHash } from "node:crypto";
import { createReadStream, rmSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, normalize, resolve, sep } from "node:path";
import { errnoOf, messageOf } from "#claims/errors.ts";
import { UsageError } from "../../io/errors.ts";
import { FORWARDED } from "./run-command.ts";

/** The SHA-256 of each file, under the path by which the command names it. */
export type Digests = Record<string, string>;

/** Private copies of bound files, which the command gets in their place. */
export interface Copies {
  digests: Digests;
  /** The command, with the paths of the copies. */
  command: string[];
  /** Whether each copy still has the content that was bound. */
  areIntact(): Promise<boolean>;
  remove(): void;
}

/** What may stand before a path in one argument: `--plan=tfplan`, `@body.json`, `upload=@body.json`. */
const LEAD = /^[^=@]*(=@?|@)/;
const OWNER_READS_AND_RUNS = 0o500;

/** One spelling on every system, so that `./tfplan` and `tfplan` give one effect. */
const nameOf = (file: string) => normalize(file).replaceAll(sep, "/");

export function fileDigest(file: string): Promise<string> {
  return reading(file, async () => {
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(file)) hash.update(chunk);
    return `sha256:${hash.digest("hex")}`;
  });
}

/** For a command that binds files and runs nothing. It refuses what the gate would refuse later. */
export async function digestsOf(files: string[], command: string[]): Promise<Digests> {
  if (command.length > 0) requireNamed(files, command);
  const digests = files.map(async (file) => [nameOf(file), await fileDigest(file)] as const);
  return Object.fromEntries(await Promise.all(digests));
}

/**
 * Copies files, and takes the digests from the copies. What the gate allows is then what the command
 * reads, whatever happens to the originals during the call, a wait for approval, or the run.
 */
export async function copiesOf(files: string[], command: string[]): Promise<Copies> {
  if (files.length === 0) return { digests: {}, command, areIntact: async () => true, remove() {} };
  requireNamed(files, command);
  const folder = await mkdtemp(join(tmpdir(), "stillholds-gate-"));
  const remove = () => {
    for (const signal of FORWARDED) process.off(signal, onSignal);
    rmSync(folder, { recursive: true, force: true });
  };
  // A plan can hold secrets, so no copy is left behind. While the command runs, the signal is its own.
  const onSignal = (signal: NodeJS.Signals) => {
    if (process.listenerCount(signal) > 1) return;
    remove();
    process.kill(process.pid, signal);
  };
  for (const signal of FORWARDED) process.on(signal, onSignal);

  const copies: { file: string; path: string; digest: string }[] = [];
  try {
    for (const [index, file] of files.entries()) {
      const path = await copyInto(join(folder, String(index)), file);
      const [first] = copies.filter((copy) => resolve(copy.file) === resolve(file));
      copies.push({ ...(first ?? { path, digest: await fileDigest(path) }), file });
    }
  } catch (error) {
    remove();
    throw error;
  }
  return {
    digests: Object.fromEntries(copies.map(({ file, digest }) => [nameOf(file), digest])),
    command: command.map((word) => {
      const [replaced] = copies.flatMap(({ file, path }) => replaceIn(word, file, path) ?? []);
      return replaced ?? word;
    }),
    async areIntact() {
      const now = await Promise.all(copies.map(({ path }) => fileDigest(path).catch(() => "")));
      return copies.every(({ digest }, index) => digest === now[index]);
    },
    remove,
  };
}

/** The copy keeps the file's name, since programs go by its ending. */
function copyInto(folder: string, file: string): Promise<string> {
  return reading(file, async ({ mode }) => {
    const path = join(folder, basename(file));
    await mkdir(folder);
    await copyFile(file, path);
    await chmod(path, (mode | 0o400) & OWNER_READS_AND_RUNS);
    return path;
  });
}

/** An argument with another path in place of the file's. Undefined if it does not name the file. */
function replaceIn(word: string, file: string, path: string): string | undefined {
  const lead = ["", LEAD.exec(word)?.[0] ?? ""].find(
    (start) => word !== start && resolve(word.slice(start.length)) === resolve(file),
  );
  return lead === undefined ? undefined : lead + path;
}

function requireNamed(files: string[], command: string[]): void {
  const unnamed = files.find((file) => !command.some((word) => replaceIn(word, file, file)));
  if (unnamed === undefined) return;
  throw new UsageError(
    `No argument of the command is ${unnamed}, so it could not be given the content that is bound. ` +
      `Pass the path as an argument, as in: sh -c 'tool "$1"' sh ${unnamed}`,
  );
}

async function reading<T>(file: string, work: (of: { mode: number }) => Promise<T>): Promise<T> {
  try {
    const stats = await stat(file);
    if (stats.isFile()) return await work(stats);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    throw new UsageError(`Cannot bind ${file}: ${messageOf(error)}`);
  }
  throw new UsageError(`Cannot bind ${file}: it is not a regular file. Pack a folder into one.`);
}
