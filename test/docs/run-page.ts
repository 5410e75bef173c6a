// Runs the code blocks of a page of the manual. docs/architecture.md says how to mark a block.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { onTestFinished } from "vitest";
import { cliPath, root, run, tempFolder } from "#test/support/cli.ts";
import { startService } from "#test/support/service.ts";

/** Stands in a page for any text within one line, such as a random id. */
const WILDCARD = "…";
const SEPARATOR = "\x1e";
const MANUAL_URL = "http://127.0.0.1:8787";

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The blocks that have a mark after their language. A mark that means nothing is an error. */
export function markedBlocks(markdown) {
  const codeIn = (node) => (node.type === "code" ? [node] : (node.children ?? []).flatMap(codeIn));
  return codeIn(fromMarkdown(markdown))
    .filter(({ meta }) => meta)
    .map(({ lang, meta, value, position }) => {
      const { line } = position.start;
      const known =
        /^file=[\w./-]+$/.test(meta) ||
        (lang === "console" && ["run", "run service", "serve"].includes(meta));
      if (!known) throw new Error(`Line ${line}: "${lang} ${meta}" is not a mark of the manual.`);
      return { mark: meta, text: value, line };
    });
}

/** A block's commands, each with the output that the page shows for it. */
function stepsOf({ mark, text, line }) {
  if (mark.startsWith("file=")) {
    const path = mark.slice("file=".length);
    const command = `mkdir -p "$(dirname ${path})" && printf '%s\\n' ${quote(text)} > ${path}`;
    return [{ line, command, shown: "" }];
  }
  if (!text.startsWith("$ ")) throw new Error(`Line ${line}: the block must start with "$ ".`);
  return text
    .split(/^\$ /m)
    .slice(1)
    .map((step) => {
      const [, command, shown] = /^((?:[^\n]*\\\n)*[^\n]*)\n?(.*)$/s.exec(step);
      return { line, command, shown: shown.trimEnd() };
    });
}

function matches(shown, printed) {
  const parts = shown.split(WILDCARD).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join(".+")}$`).test(printed);
}

/** An empty project that has the built package and LangGraph installed. */
function makeProject() {
  const folder = tempFolder();
  const bin = join(folder, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(root, join(folder, "node_modules/stillholds"));
  symlinkSync(join(root, "node_modules/@langchain"), join(folder, "node_modules/@langchain"));
  writeFileSync(
    join(bin, "stillholds"),
    `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(cliPath)} "$@"\n`,
    { mode: 0o755 },
  );
  writeFileSync(join(folder, ".gitignore"), "node_modules\n");
  const ownSettings = Object.keys(process.env).filter((name) => /^(STILLHOLDS|GIT)_/.test(name));
  const env = {
    ...Object.fromEntries(ownSettings.map((name) => [name, undefined])),
    PATH: bin + delimiter + process.env.PATH,
    NO_COLOR: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_AUTHOR_NAME: "Test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "Test",
    GIT_COMMITTER_EMAIL: "test@example.com",
  };
  return { folder, env };
}

/** Starts the page's own `serve` command on a free port. It makes its admin key, as for a reader. */
async function serveAsShown(step, folder) {
  const flags = /^(?:npx )?stillholds serve((?: \S+)*)$/.exec(step.command)?.[1];
  if (flags === undefined) throw new Error(`Line ${step.line}: this is no serve command.`);
  const service = await startService({
    args: flags.split(" ").slice(1),
    data: join(folder, ".stillholds-data"),
    env: { STILLHOLDS_ADMIN_KEY: undefined },
  });
  return { ...service, env: { STILLHOLDS_URL: service.url } };
}

/**
 * Runs a page's marked blocks in order, in one shell, in a new project. Call it inside a test.
 * Resolves to the commands that did not do what the page shows.
 */
export async function runPage(markdown) {
  const blocks = markedBlocks(markdown);
  const { folder, env } = makeProject();
  const [serve] = blocks.filter(({ mark }) => mark === "serve").flatMap(stepsOf);
  const steps = blocks.filter(({ mark }) => mark !== "serve").flatMap(stepsOf);

  let service;
  if (serve) service = await serveAsShown(serve, folder);
  else if (blocks.some(({ mark }) => mark === "run service")) service = await startService();
  onTestFinished(async () => void (await service?.stop()));

  // The subshell gives the status back to `$?`, for a page that prints it.
  const endOfStep = `ended=$?; printf '${SEPARATOR}%s${SEPARATOR}' $ended; (exit $ended)`;
  const script = ["exec 2>&1", ...steps.flatMap(({ command }) => [command, endOfStep])].join("\n");
  const { stdout } = await run("bash", ["-c", script], {
    cwd: folder,
    env: { ...env, ...service?.env },
  });

  const pieces = stdout.split(SEPARATOR);
  const asInManual = (text = "") =>
    text
      .replaceAll(service?.url ?? MANUAL_URL, MANUAL_URL)
      .replaceAll(`${folder}/`, "")
      .trimEnd();
  const results = steps.map((step, index) => ({
    ...step,
    printed: asInManual(pieces[2 * index]),
    status: pieces[2 * index + 1] ?? "never ended",
  }));
  if (serve) results.push({ ...serve, printed: asInManual(service.output()), status: "0" });
  return results.filter(({ shown, printed, status }, index) => {
    const statusIsShown = steps[index + 1]?.command === "echo $?";
    return !matches(shown, printed) || (status !== "0" && !statusIsShown);
  });
}
