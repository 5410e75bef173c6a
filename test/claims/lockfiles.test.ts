import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { evaluatePredicates, pinPredicates } from "#claims/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { publicData } from "#test/support/needs.ts";
import { checkout, repository } from "#test/support/repository.ts";

const toml = (name, version, rest = "") =>
  `[[package]]\nname = "${name}"\nversion = "${version}"\n${rest}\n`;
const npm = (packages) => JSON.stringify({ lockfileVersion: 3, packages });

/** Whole files, each of which has the package at 1.2.0. */
const WHOLE = [
  [
    "uv.lock",
    "Kiwi_Core",
    `version = 1\n${toml("app", "0.1", 'source = { editable = "." }\ndependencies = [{ name = "kiwi-core" }]')}${toml("kiwi-core", "1.2.0")}`,
  ],
  [
    "poetry.lock",
    "kiwi.core",
    `${toml("fig", "3.0")}${toml("Kiwi-Core", "1.2.0")}[metadata]\ncontent-hash = "0"\n`,
  ],
  [
    "Cargo.lock",
    "kiwi",
    `${toml("app", "0.1.0", 'dependencies = ["kiwi"]')}${toml("kiwi", "1.2.0", 'source = "registry+x"')}`,
  ],
  [
    "package-lock.json",
    "ui",
    npm({
      "node_modules/ui": { link: true, resolved: "pkgs/ui" },
      "pkgs/ui": { version: "1.2.0" },
    }),
  ],
  [
    "package-lock.json",
    "kiwi",
    '{"lockfileVersion":1,"dependencies":{"a":{"version":"1.0.0","dependencies":{"kiwi":{"version":"1.2.0"}}}}}',
  ],
  [
    "pnpm-lock.yaml",
    "@z/kiwi",
    "lockfileVersion: 5.4\ndependencies:\n  '@z/kiwi': 1.2.0_fig@3.0.0\npackages:\n  /@z/kiwi/1.2.0_fig@3.0.0:\n    dev: false\n",
  ],
  [
    "pnpm-lock.yaml",
    "@z/kiwi",
    "lockfileVersion: '6.0'\npackages:\n  /@z/kiwi@1.2.0(fig@3.0.0):\n    dev: false\n",
  ],
  [
    "pnpm-lock.yaml",
    "kiwi",
    "lockfileVersion: '9.0'\npackages:\n  fig@3.0.0: {}\n  kiwi@1.2.0: {}\nsnapshots:\n  kiwi@1.2.0(fig@3.0.0): {}\n",
  ],
  [
    "yarn.lock",
    "@z/kiwi",
    '# yarn lockfile v1\n\n"@a/fig@^3":\n  version "3.0.0"\n  dependencies:\n    "@z/kiwi" "^1"\n\n"@z/kiwi@^1", "@z/kiwi@~1.2":\n  version "1.2.0"\n',
  ],
  [
    "yarn.lock",
    "kiwi",
    '__metadata:\n  version: 8\n\n"app@workspace:.":\n  version: 0.0.0-use.local\n  dependencies:\n    kiwi: "npm:^1"\n  linkType: soft\n\n"kiwi@npm:^1":\n  version: 1.2.0\n  linkType: hard\n',
  ],
  [
    "go.mod",
    "example.com/kiwi",
    "module example.com/app\n\ngo 1.24\n\nrequire (\n\texample.com/fig v0.1.0 // indirect\n\texample.com/kiwi v1.2.0\n)\n",
  ],
  [
    "bun.lock",
    "@z/kiwi",
    '{\n"lockfileVersion": 1,\n"packages": {\n"@a/fig/@z/kiwi": ["@z/kiwi@1.2.0", "", {}, "sha512-a"],\n},\n}\n',
  ],
  [
    "pylock.toml",
    "Kiwi",
    'lock-version = "1.0"\n[[packages]]\nname = "fig"\nversion = "3"\nsdist = { path = "a" }\n[[packages]]\nname = "kiwi"\nversion = "1.2.0"\n[[packages.wheels]]\npath = "b"\n',
  ],
  ["Pipfile.lock", "Kiwi", '{"_meta":{},"default":{},"develop":{"kiwi":{"version":"==1.2.0"}}}'],
  [
    "Gemfile.lock",
    "kiwi",
    "GEM\n  specs:\n    fig (3.0)\n      kiwi (~> 1)\n    kiwi (1.2.0-arm64-darwin)\n    kiwi (1.2.0)\n\nDEPENDENCIES\n  fig\n",
  ],
  [
    "composer.lock",
    "Z/Kiwi",
    '{"packages":[],"packages-dev":[{"name":"z/kiwi","version":"1.2.0"}]}',
  ],
  ["requirements.txt", "kiwi", "-e ./app#egg=app\nkiwi[tls]==1.2.0\n"],
  ["requirements.txt", "KIWI", 'kiwi == 1.2.0 ; os_name == "nt"  # why\nkiwi-core==9\n'],
  ["requirements.txt", "kiwi", "kiwi==1.2.0 \\\n    --hash=sha256:aa \\\n    --hash=sha256:bb\n"],
];

async function pinned(files, name, type = "dependency_version") {
  const folder = checkout(tempFolder());
  folder.write(files);
  const predicates = await pinPredicates([{ type, package: name }], folder);
  const after = async (changed) => {
    folder.write(changed);
    return (await evaluatePredicates([predicates], folder))[0].result;
  };
  return { pin: predicates[0].pin, after };
}

test.each(WHOLE)("%s has %s (case %#)", async (file, name, text) => {
  const { pin, after } = await pinned({ [file]: text }, name);
  expect(pin).toMatchObject({
    versions: [file === "go.mod" ? "v1.2.0" : "1.2.0"],
    partial: undefined,
  });
  const saved = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  expect(await after({ [file]: saved })).toBe("PASS");
  expect(await after({ [file]: Buffer.from(saved, "utf16le") })).toBe("PASS");
  expect(await after({ [file]: text.replaceAll("1.2.0", "1.3.0") })).toBe("FAIL");
  expect(await after({ [file]: text.replace(/kiwi|\bui\b/gi, "plum") })).toBe("FAIL");
  expect(await after({ [file]: `<<<<<<< ours\n${text}=======\n>>>>>>> theirs\n` })).toBe("UNKNOWN");
  expect(await after({ [file]: "" })).toBe("UNKNOWN");
  expect(await after({ [file]: null })).toBe("UNKNOWN");
});

test.each(WHOLE.filter(([file]) => !["requirements.txt", "go.mod"].includes(file)))(
  "%s, cut off at any line, never says that %s went (case %#)",
  async (file, name, text) => {
    const manifest = JSON.stringify({ dependencies: { [name]: "^1" } });
    const { after } = await pinned(
      {
        [file]: text,
        "package.json": manifest,
        "pyproject.toml": `dependencies = ["${name}>=1"]`,
        "Cargo.toml": `[dependencies]\n${name} = "1"`,
      },
      name,
    );
    for (const { index } of text.matchAll(/\n|,/g)) {
      const cut = text.slice(0, index + 1);
      expect([cut, await after({ [file]: cut })]).not.toEqual([cut, "FAIL"]);
    }
  },
);

test.each([
  [
    "package-lock.json",
    '{"lockfileVersion":1,"dependencies":{"old":{"version":"npm:@z/kiwi@1.2.0"}}}',
  ],
  ["package-lock.json", npm({ "node_modules/old": { name: "@z/kiwi", version: "1.2.0" } })],
  ["yarn.lock", '"old@npm:@z/kiwi@^1":\n  version "1.2.0"\n'],
  [
    "pnpm-lock.yaml",
    "lockfileVersion: '6.0'\ndependencies:\n  old:\n    version: /@z/kiwi@1.2.0\npackages:\n  /@z/kiwi@1.2.0: {}\n",
  ],
  ["bun.lock", '{"packages":{"old":["@z/kiwi@1.2.0"]}}'],
])("an alias in %s is found under both names (case %#)", async (file, text) => {
  for (const name of ["old", "@z/kiwi"]) {
    const { pin, after } = await pinned({ [file]: text }, name);
    expect(pin.versions).toEqual(["1.2.0"]);
    expect(await after({ [file]: text.replaceAll("1.2.0", "1.3.0") })).toBe("FAIL");
  }
});

test.each([
  [
    "go.mod",
    "a.io/kiwi",
    "module m\nrequire a.io/kiwi v1.2.0\nreplace a.io/kiwi => b.io/kiwi v1.0.0-aaa\n",
  ],
  ["Gemfile.lock", "kiwi", "GIT\n  revision: aaa\n  specs:\n    kiwi (1.2.0)\n\nDEPENDENCIES\n"],
  [
    "composer.lock",
    "z/kiwi",
    '{"packages":[{"name":"z/kiwi","version":"dev-main","source":{"reference":"aaa"}}]}',
  ],
  ["Pipfile.lock", "kiwi", '{"default":{"kiwi":{"ref":"aaa"}}}'],
  [
    "pylock.toml",
    "kiwi",
    'lock-version = "1.0"\n[[packages]]\nname = "kiwi"\nvcs = { commit-id = "aaa" }\n',
  ],
])("in %s, another commit of %s is a change", async (file, name, text) => {
  const { after } = await pinned({ [file]: text }, name);
  expect(await after({ [file]: text.replace("aaa", "bbb") })).toBe("FAIL");
});

test.each(["bun.lockb", "mix.lock", "app/packages.lock.json"])(
  "%s is named as not read",
  async (file) => {
    const repo = repository({ [file]: "kiwi" });
    for (const more of [{}, { lockfile: file }]) {
      const adding = repo.add({ type: "dependency_exists", package: "kiwi", ...more });
      await expect(adding).rejects.toThrow(`the format of ${file} is not read`);
    }
  },
);

test("copies are compared as a set", async () => {
  const copies = (top, nested) => ({
    "package-lock.json": npm({
      "node_modules/kiwi": { version: top },
      "node_modules/a/node_modules/kiwi": { version: nested },
    }),
  });
  const { after } = await pinned(copies("1.0.0", "2.0.0"), "kiwi");
  expect(await after(copies("2.0.0", "1.0.0"))).toBe("PASS");
  expect(await after(copies("1.0.0", "2.1.0"))).toBe("FAIL");
  await expect(pinned(copies("1.0.0", "2.0.0"), "Kiwi")).rejects.toThrow(
    "is not in package-lock.json",
  );
});

test("an entry with no version is doubt for itself only", async () => {
  const lock = {
    "uv.lock": `[[package]]\nname = "app"\nsource = { editable = "." }\n${toml("kiwi", "1.2")}`,
  };
  await expect(pinned(lock, "app")).rejects.toThrow("fixes no version");
  expect((await pinned(lock, "kiwi")).pin.versions).toEqual(["1.2"]);
});

test("requirements follow -r, and a range or a broken line is doubt", async () => {
  const { after } = await pinned({ "requirements.txt": "kiwi==1.2\n" }, "kiwi");
  expect(await after({ "requirements.txt": "-r base.txt\n", "base.txt": "kiwi==1.2\n" })).toBe(
    "PASS",
  );
  for (const text of [
    "kiwi>=1.2\n",
    "kiwi==1.*\n",
    "fig==3 \\\n",
    "kiwi==1.",
    "-r ../other.txt\n",
  ]) {
    expect([text, await after({ "requirements.txt": text })]).toEqual([text, "UNKNOWN"]);
  }
});

test("dependency_exists outlasts an upgrade", async () => {
  const { after } = await pinned({ "requirements.txt": "kiwi==1\n" }, "kiwi", "dependency_exists");
  expect(await after({ "requirements.txt": "kiwi>=2\n" })).toBe("PASS");
  expect(await after({ "requirements.txt": "fig==1\n" })).toBe("FAIL");
});

test("a lockfile below the root is found, unless there are two", async () => {
  const repo = repository({
    "a/requirements.txt": "kiwi==1\nfig==1\n",
    "b/requirements.txt": "fig==2\n",
  });
  await expect(repo.add({ type: "dependency_version", package: "fig" })).rejects.toThrow(
    "--lockfile",
  );
  await repo.add({ type: "dependency_version", package: "kiwi" });
  repo.commit({ "a/requirements.txt": "kiwi==2\n" });
  expect((await repo.only()).reason).toBe("kiwi went from 1 to 2 in a/requirements.txt");
});

const data = publicData("lockfiles");
describe.skipIf(!data)("lockfiles of public projects", () => {
  const index = data ? JSON.parse(readFileSync(join(data, "index.json"), "utf8")) : [];
  test.each(index)("$folder", async ({ folder, file, packages }) => {
    const cwd = checkout(tempFolder());
    cwd.write({ [file]: readFileSync(join(data, folder, file)) });
    const found = await pinPredicates(
      packages.map(({ name }) => ({ type: "dependency_version", package: name })),
      cwd,
    );
    expect(found.map(({ pin }) => [pin.versions, pin.partial])).toEqual(
      packages.map((each) => [each.all_versions.toSorted(), undefined]),
    );
  });
});
