import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { parseConfig } from "#claims/config-file.ts";
import { compileGlob, reachesInto } from "#claims/glob.ts";
import { ClaimError, importClaims, listClaims } from "#claims/index.ts";
import { parseClaim } from "#claims/input.ts";
import { parseLock } from "#claims/lockfiles/find.ts";
import { declaresPackage } from "#claims/lockfiles/manifest.ts";
import { path as pathSchema } from "#claims/predicates/fields.ts";
import { importsOf } from "#claims/rules/reading/documents.ts";
import { mentionsIn } from "#claims/rules/reading/mentions.ts";
import { sentencesOf } from "#claims/rules/reading/sentences.ts";
import { definesScript } from "#claims/scripts/index.ts";
import { identity, parseRecord, serialize } from "#claims/store/record.ts";
import { parseOutline } from "#claims/symbols/outline.ts";
import { decodeText } from "#shared/text.ts";
import { CookieJar } from "#shared/url-check/cookies.ts";
import { refreshOf } from "#shared/url-check/refresh.ts";
import { tempFolder } from "#test/support/cli.ts";
import { repository } from "#test/support/repository.ts";
import { fuzzParser, inOurWords } from "./parser.ts";
import { JUSTFILE, LOCKFILES, MAKEFILE, RULES, SETTINGS, SOURCE_FILES } from "./samples.ts";

const bytes = (text) => Buffer.from(text);
const DIGEST = `sha256:${"1".repeat(64)}`;
const PREDICATES = [
  { type: "git_paths_unchanged", paths: ["src/**/*.ts", "!src/{a,b}/[id].ts"] },
  { type: "file_checksum", path: "src/a.ts" },
  { type: "symbol_unchanged", path: "src/a.ts", symbol: "A.c" },
  { type: "dependency_version", package: "zod" },
  { type: "script_exists", name: "test" },
  { type: "text_absent", paths: ["src/**"], pattern: "cookie" },
  { type: "config_value", path: "package-lock.json", pointer: "/lockfileVersion" },
  { type: "git_commit_reachable", commit: "HEAD", ref: "main" },
  { type: "expires_at", at: "2999-01-01" },
];

describe("lockfiles", () => {
  const FORMATS = {
    "package-lock.json": "npm",
    "Cargo.lock": "cargo",
    "Pipfile.lock": "pipenv",
    "Gemfile.lock": "bundler",
  };
  for (const [name, samples] of Object.entries(LOCKFILES)) {
    const format = FORMATS[name] ?? name.split(/[-.]/)[0];
    let parser;
    fuzzParser(name, {
      async samples() {
        parser = (await import(`../../../src/claims/lockfiles/${format}.ts`))[format];
        return samples;
      },
      refuses: (error) => inOurWords(error) && error.message.startsWith(name),
      async parse(text) {
        try {
          // `parseLock` awaits before it parses, which is out of the sight of the guard on hangs.
          parser.parse(text);
        } catch {}
        const { lock, key } = await parseLock(name, bytes(text));
        for (const { name, version = "" } of lock.packages) {
          expect([typeof key(name), typeof version]).toEqual(["string", "string"]);
        }
      },
    });
  }
  fuzzParser("manifests, and the names looked for in them", {
    samples: ['httpx\n[project]\ndependencies = ["httpx>=0.2"]\n', '{"dependencies":{"zod":"4"}}'],
    refuses: inOurWords,
    parse(text) {
      const path = text.startsWith("{") ? "package.json" : "pyproject.toml";
      declaresPackage(path, bytes(text), text.split("\n")[0].slice(0, 1024));
    },
  });
});

fuzzParser("make targets", {
  samples: [MAKEFILE],
  refuses: inOurWords,
  cases: 400,
  parse: (text) => definesScript("Makefile", bytes(text), "test"),
});

fuzzParser("just recipes", {
  samples: [JUSTFILE],
  refuses: inOurWords,
  cases: 400,
  parse: (text) => definesScript("justfile", bytes(text), "test"),
});

for (const [path, sample] of Object.entries(SETTINGS)) {
  fuzzParser(`the settings of ${path}`, {
    samples: [sample],
    refuses: (error) => inOurWords(error) && error.message.startsWith(path),
    parse: (text) => expect(parseConfig(path, bytes(text))).toBeTypeOf("object"),
  });
}

fuzzParser("pages that refresh, which are given back whole", {
  samples: [
    `<base href="/a/"><noscript></noscript><meta http-equiv="refresh" content="0; url='b'">`,
  ],
  async parse(text) {
    const { response } = await refreshOf(new Response(bytes(text)), "https://docs.test/");
    expect(Buffer.from(await response.arrayBuffer())).toEqual(bytes(text));
  },
});

fuzzParser("cookies of a redirect", {
  samples: ['seen="a b"; Domain=.docs.test; Max-Age=60; Secure'],
  parse(text) {
    const jar = new CookieJar();
    jar.take("https://docs.test/", new Headers({ "set-cookie": text.replace(/[^ -~]/g, "") }));
    const sent = new Headers();
    jar.addTo("https://other.test/", sent);
    expect([...sent]).toEqual([]);
  },
});

fuzzParser("package scripts", {
  samples: ['{"scripts":{"test":"vitest"}}'],
  refuses: inOurWords,
  async parse(text) {
    const isDefined = await definesScript("package.json", bytes(text), "toString");
    // Damage can write that very name.
    if (!text.includes("toString")) expect(isDefined).toBe(false);
  },
});

let emptyFolder;
fuzzParser("rules files", {
  samples() {
    emptyFolder = tempFolder();
    return RULES;
  },
  pumpChars: 2000,
  parse(text) {
    for (const path of ["AGENTS.md", "notes.txt"]) {
      const sentences = sentencesOf(text, path);
      const misplaced = ({ start, end, line, endLine }) =>
        !(start < end && end <= text.length && line <= endLine);
      expect(sentences.filter(misplaced)).toEqual([]);
      mentionsIn({ path, text, sentences });
      for (const sentence of sentences) importsOf(emptyFolder, path, sentence);
    }
  },
});

for (const [path, sample] of Object.entries(SOURCE_FILES)) {
  fuzzParser(`the symbols of ${path}`, {
    samples: [sample],
    cases: 40,
    pumpChars: 2000,
    parse: (text) => parseOutline(path, bytes(text)),
  });
}

fuzzParser("text encodings", {
  samples: ["\xef\xbb\xbfa\xc3\xa9", "\xff\xfea\0b\0", "\xfe\xff\0a", "caf\xe9"],
  parse: (text) => expect(decodeText(Buffer.from(text, "latin1")).isWellFormed()).toBe(true),
});

fuzzParser("globs in claims", {
  samples: [
    "src/**/*.{ts,tsx}",
    "./app/(shop)/[id]/?age.*",
    "**/*a*/[a-c]*/**",
    "a/{1..3}/b",
    "a/{1..30}/[![:digit:]]",
  ],
  cases: 400,
  pumpChars: 200,
  parse(text) {
    const glob = pathSchema.safeParse(text).data;
    if (glob === undefined) return;
    for (const path of ["src/a/b.ts", "a".repeat(255), "a/".repeat(100)])
      compileGlob(glob).test(path);
    reachesInto(glob, "src/vendor");
  },
});

fuzzParser("claim records", {
  samples: [
    JSON.stringify({
      format: 1,
      id: "one",
      text: "Auth uses tokens",
      source: { path: "AGENTS.md", line: 2, quote: "Auth uses tokens." },
      while: [{ ...PREDICATES[0], pin: { digest: DIGEST } }, PREDICATES.at(-1)],
      dependsOn: [{ id: "two", digest: DIGEST }],
      pinnedAt: "2030-01-01T00:00:00.000Z",
      state: "stale",
      changed: ["src/a.ts"],
    }),
  ],
  refuses: ClaimError,
  cases: 400,
  parse(text) {
    const record = parseRecord("one", bytes(text));
    expect(identity(parseRecord("one", bytes(serialize(record))))).toBe(identity(record));
  },
});

fuzzParser("claims as their authors write them", {
  samples: [
    ...PREDICATES,
    { type: "url_content", url: "https://docs.test/a", selector: "main" },
    { type: "command_exit_code", command: ["true"], timeoutMs: 5 },
    { type: "sql_result", query: "select 1", connection: "main" },
    { type: "superseded_by", claim: "two" },
  ].map((predicate) => JSON.stringify({ text: "A claim", while: [predicate], confidence: 1 })),
  refuses: (error) => error instanceof ClaimError || error instanceof SyntaxError,
  cases: 400,
  parse: (text) => parseClaim(JSON.parse(text)),
});

let cwd;
fuzzParser("import lines, which store all or nothing", {
  samples() {
    ({ cwd } = repository({
      "src/a.ts": SOURCE_FILES["a.ts"],
      "package-lock.json": LOCKFILES["package-lock.json"][0],
      "AGENTS.md": RULES[0],
      Makefile: MAKEFILE,
    }));
    const claims = PREDICATES.map((one) => ({ text: "Auth", source: "AGENTS.md:6", while: [one] }));
    const pair = [
      { id: "one", ...claims[0] },
      { text: "Then", dependsOn: ["one"] },
    ];
    const lines = pair.map((claim) => JSON.stringify(claim)).join("\n");
    return [lines, ...[pair, ...claims].map((value) => JSON.stringify(value))];
  },
  refuses: ClaimError,
  cases: 80,
  async parse(text) {
    const store = join(cwd, ".stillholds");
    rmSync(store, { recursive: true, force: true });
    const { claims } = await importClaims(text, { cwd, offline: true }).catch((error) => {
      expect(existsSync(store)).toBe(false);
      throw error;
    });
    expect(listClaims({ cwd })).toHaveLength(claims.length);
  },
});
