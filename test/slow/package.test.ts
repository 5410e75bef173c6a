import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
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

async function install(spec, ...flags) {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "package.json"), '{ "private": true, "type": "module" }');
  await must("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...flags, spec], {
    cwd,
  });
  return { cwd, cli: join(cwd, "node_modules/.bin/stillholds") };
}

const readmeExample = () =>
  /```js\n(import \{ Stillholds \}.*?)```/s.exec(readFileSync(join(root, "README.md"), "utf8"))[1];

test("from a tarball in an empty folder: the demo, serve, the README's example and the types", {
  timeout: INSTALL_MS,
}, async () => {
  const copy = await cleanCopy();
  // Packing builds, which must not happen under the other tests' feet.
  cpSync(join(root, "dist"), join(copy, "dist"), { recursive: true });
  await must("npm", ["pkg", "delete", "scripts.prepare"], { cwd: copy });
  await must("npm", ["pack"], { cwd: copy });
  const { cwd, cli } = await install(
    join(
      copy,
      readdirSync(copy).find((name) => name.endsWith(".tgz")),
    ),
  );
  expect(await must(cli, ["demo"], { cwd })).toContain("Every answer was the expected one");
  await must(cli, ["demo", "claims"], { cwd });

  const service = await startService({ cli });
  try {
    writeFileSync(join(cwd, "example.js"), readmeExample());
    expect(await must(process.execPath, ["example.js"], { cwd, env: service.env })).toContain(
      '"policy" changed from v12 to v13',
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
  const { cwd, cli } = await install(`git+${pathToFileURL(copy)}`);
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
