import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { root, run, tempFolder } from "#test/support/cli.ts";
import { startService } from "#test/support/service.ts";

const INSTALL_MS = 900_000;

async function must(program, args, options) {
  const result = await run(program, args, options);
  expect(result.code, `${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result.stdout;
}

/** The project's files as they are now, with nothing installed or built. */
async function cleanCopy() {
  const copy = tempFolder();
  const names = (
    await must("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
  ).split("\0");
  for (const name of names.filter((name) => name && existsSync(join(root, name)))) {
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    cpSync(join(root, name), join(copy, name));
  }
  return copy;
}

/** Packs what is built already: building must not happen under the other tests' feet. */
async function tarball() {
  const copy = await cleanCopy();
  cpSync(join(root, "dist"), join(copy, "dist"), { recursive: true });
  await must("npm", ["pkg", "delete", "scripts.prepare"], { cwd: copy });
  await must("npm", ["pack"], { cwd: copy });
  return join(
    copy,
    readdirSync(copy).find((name) => name.endsWith(".tgz")),
  );
}

const npmInstall = (cwd, ...args) =>
  must("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...args], { cwd });

async function install(...args) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "package.json"), '{ "private": true, "type": "module" }');
  await npmInstall(cwd, ...args);
  return { cwd, cli: join(cwd, "node_modules/.bin/stillholds") };
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** The relative links of a Markdown file, outside its code, as paths. */
const linksOf = (page) =>
  [
    ...readFileSync(page, "utf8")
      .replace(/```.*?```|`[^`\n]*`/gs, "")
      .matchAll(/\]\((?!\w+:)([^)#]+)/g),
  ].map(([, link]) => join(dirname(page), link));

const readmeExample = () =>
  /```js\n(import \{ Stillholds \}.*?)```/s.exec(readFileSync(join(root, "README.md"), "utf8"))[1];

test("from a tarball in an empty folder: the demo, serve, the README's example and the types", {
  timeout: INSTALL_MS,
}, async () => {
  const { cwd, cli } = await install(await tarball());
  expect(await must(cli, ["demo"], { cwd })).toContain("Every answer was the expected one");
  await must(cli, ["demo", "claims"], { cwd });

  const service = await startService({ cli });
  try {
    writeFileSync(join(cwd, "example.js"), readmeExample());
    expect(await must(process.execPath, ["example.js"], { cwd, env: service.env })).toContain(
      '"order" changed: /balance 900 → 12',
    );
  } finally {
    await service.stop();
  }

  writeFileSync(
    join(cwd, "example.ts"),
    `${readmeExample()}\n// @ts-expect-error only a denial has a code\ndecision.code;\n`,
  );
  const flags = [
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--target",
    "es2022",
  ];
  await must(
    process.execPath,
    [join(root, "node_modules/typescript/bin/tsc"), ...flags, "example.ts"],
    { cwd },
  );
});

test("without optional dependencies it is small, its links work, and serve says what to install", {
  timeout: INSTALL_MS,
}, async ({ annotate }) => {
  const { cwd, cli } = await install("--omit=optional", await tarball());
  const files = filesIn(join(cwd, "node_modules"));
  // Each file takes whole blocks of a disk.
  const onDisk = (path) => Math.ceil(statSync(path).size / 4096) * 4096;
  const megabytes = files.reduce((sum, path) => sum + onDisk(path), 0) / 1e6;
  await annotate(`${megabytes.toFixed(1)} MB installed`);
  expect(megabytes).toBeLessThan(40);

  const imports = 'import "stillholds"; import "stillholds/claims";';
  await must(process.execPath, ["--input-type=module", "--eval", imports], { cwd });
  await must(cli, ["demo", "claims"], { cwd });

  const packed = join(cwd, "node_modules/stillholds");
  const pages = [join(packed, "README.md"), ...filesIn(join(packed, "docs"))];
  const links = pages.filter((path) => path.endsWith(".md")).flatMap(linksOf);
  expect(links).toContain(join(packed, "docs/concepts.md"));
  expect(links.filter((path) => !existsSync(path))).toEqual([]);

  for (const args of [["serve", "--port=0"], ["demo"]]) {
    expect(await run(cli, args, { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Run `npm install --include=optional`"),
    });
  }
  await npmInstall(cwd, "--include=optional");
  await (await startService({ cli })).stop();
});

test.for([
  ["newer", ["ai@7", "hono@5", "@langchain/langgraph@1", "pg@8"]],
  ["older", ["ai@4", "hono@3", "@langchain/langgraph@0.2", "pg@7", "@noble/hashes@1.3"]],
])(
  "it resolves beside %s releases of the libraries it works with",
  { timeout: INSTALL_MS },
  async ([, others]) => {
    const { cwd } = await install("--package-lock-only", ...others);
    await npmInstall(cwd, "--package-lock-only", await tarball());
    const { packages } = JSON.parse(readFileSync(join(cwd, "package-lock.json"), "utf8"));
    expect(packages).toHaveProperty(["node_modules/stillholds"]);
  },
);

test("from a git URL in an empty folder, where it has to build itself", {
  timeout: INSTALL_MS,
}, async () => {
  const copy = await cleanCopy();
  const git = (...args) =>
    must(
      "git",
      [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
        ...args,
      ],
      { cwd: copy },
    );
  await git("init");
  await git("add", "--all");
  await git("commit", "--message=Copy");
  const { cwd, cli } = await install("--allow-git=all", `git+${pathToFileURL(copy)}`);
  expect(await must(cli, ["demo"], { cwd })).toContain("Every answer was the expected one");
});

test("the SDK's bundle needs nothing of Node", () => {
  const imports = new Set();
  const files = new Set(["./index.js"]);
  for (const file of files) {
    for (const [, name] of readFileSync(join(root, "dist", file), "utf8").matchAll(
      /^(?:import|export) [^;]*?"([^"]+)";$/gm,
    )) {
      (name.startsWith(".") ? files : imports).add(name);
    }
  }
  expect(imports).toContain("canonicalize");
  expect([...imports].filter((name) => name.startsWith("node:"))).toEqual([]);
});
