// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are other programs' texts
const REVISION = "0a1b2c3d".repeat(5);

/** Small and whole, by file name. */
export const LOCKFILES = {
  "package-lock.json": [
    JSON.stringify({
      lockfileVersion: 3,
      packages: {
        "": { dependencies: { zod: "^4" } },
        "node_modules/zod": { version: "4.1.0", resolved: `git+https://git.test/z#${REVISION}` },
        "node_modules/@app/kit": { link: true, resolved: "kit" },
        kit: { version: "1.0.0" },
      },
    }),
    JSON.stringify({
      lockfileVersion: 1,
      dependencies: { a: { version: "npm:b@1.0.0", dependencies: { c: { version: "file:c" } } } },
    }),
  ],
  "pnpm-lock.yaml": [
    "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      zod:\n        version: 4.1.0(a@1.0.0)\n      b:\n        version: zod@4.1.0\npackages:\n  zod@4.1.0:\n    resolution: {integrity: x}\nsnapshots:\n  zod@4.1.0: {}\n",
    "lockfileVersion: 5.4\ndependencies:\n  zod: 4.1.0_a@1\n  kit: link:kit\npackages:\n  /zod/4.1.0_a@1:\n    dev: false\n",
  ],
  "yarn.lock": [
    '# yarn lockfile v1\n\n"@a/b@^1", "@a/b@^1.1":\n  version "1.2.0"\n  dependencies:\n    zod "^4"\n\nzod@^4:\n  version "4.1.0"\n',
    '__metadata:\n  version: 8\n\n? "app@workspace:."\n: version: 0.0.0-use.local\n  linkType: soft\n',
  ],
  "uv.lock": [
    `version = 1\n[[package]]\nname = "app"\nversion = "0.1"\nsource = { editable = "." }\ndependencies = [{ name = "httpx" }]\n[[package]]\nname = "httpx"\nversion = "0.28"\nsource = { git = "https://git.test/h#${REVISION}" }\n`,
  ],
  "poetry.lock": [
    `[[package]]\nname = "httpx"\nversion = "0.28"\n[package.source]\nresolved_reference = "${REVISION}"\n[metadata]\ncontent-hash = "x"\n`,
  ],
  "Cargo.lock": [
    `version = 4\n[[package]]\nname = "app"\nversion = "0.1.0"\ndependencies = ["serde 1.0.0"]\n[[package]]\nname = "serde"\nversion = "1.0.0"\nsource = "git+https://git.test/s#${REVISION}"\n`,
  ],
  "bun.lock": [
    '{"lockfileVersion":1,"packages":{"a/@b/c":["@b/d@1.0.0","",{}],"kit":["kit@workspace:kit"],},}',
  ],
  "go.mod": [
    "module a.test/app\n\nrequire (\n\ta.test/b v1.2.0 // indirect\n)\nreplace a.test/b v1.2.0 => ../b\n",
  ],
  "pylock.toml": [
    `lock-version = "1.0"\n[[packages]]\nname = "httpx"\nversion = "0.28"\nvcs = { commit-id = "${REVISION}" }\n`,
  ],
  "Pipfile.lock": [
    '{"_meta":{},"default":{"httpx":{"version":"==0.28"}},"develop":{"kit":{"ref":"ab"}}}',
  ],
  "Gemfile.lock": [
    `GIT\n  revision: ${REVISION}\n  specs:\n    rake (13.0-java)\n      a (>= 1)\n\nDEPENDENCIES\n  rake!\n`,
  ],
  "composer.lock": [
    '{"packages":[{"name":"a/b","version":"dev-main","source":{"reference":"ab"}}]}',
  ],
  "requirements.txt": [
    '-r base.txt\nhttpx[http2] == 0.28 ; python_version > "3.9" \\\n  --hash=sha256:ab # why\nrich (>=13,<14)\n-e git+https://git.test/k#egg=kit\n',
  ],
};

export const MAKEFILE =
  "-include local.mk\nNAME := app # why\nexport define BLOCK\nx: y\nendef\n.PHONY: test\nbuild test &: $(NAME) \\\n  ${MORE}; true\n\techo a: b\nlint:: A = 1\n$(NAME): main.o\n";

export const JUSTFILE =
  'set fallback\nimport? \'a.just\'\nmod db\nA := """\nb: c\n"""\nalias t := test # why\n[group(\'a\')]\n@test b=`c` *d: \\\n  e\n  echo \'f\n';

export const SETTINGS = {
  "tsconfig.json": '// why\n{"a": {"b": [1, 9007199254740993, null,], /* c */},}',
  "a.yml": "a: &a {b: 3.10, c: !Ref d}\ne:\n  <<: *a\n  f: !!set {g}\n---\n- .inf\n",
  "a.toml": 'a = 2030-01-01\n[b.c]\nd = [1, 9007199254740993, nan]\n[[e]]\nf = """\ng"""\n',
};

export const RULES = [
  "---\nglobs: src/**\n---\n# Rules\n\nAuth is in `src/auth.ts#verify`, e.g. **here.** See [the guide](docs/a%20b.md) and src/auth.ts.\n@docs/more.md\n\n> - Never use `left-pad`; call `verify(token)` on a branch.\n\n| Run | Why |\n|---|---|\n| `make -C web test` | https://docs.test/a |\n\n```sh\n$ cd web && FOO=1 npm run build | tee out/log.txt # why\n```\n\n[guide]: /docs/guide.md\n",
];

export const SOURCE_FILES = {
  "a.ts":
    "export class A<T> { b = () => `x${1}`; get c() { return 1 } }\nexport const { d } = e;\nnamespace F { export function g() {} }\n",
  "a.tsx": "export default function A() { return <p a='1'> b {c} </p> }\n",
  "a.py":
    '@wrap\nclass A(B):\n    """doc"""\n    async def b(self, *c):\n        return f"{c}"  # why\nD: int = 1\n',
  "a.go":
    "package a\ntype A[T any] struct{ b int }\nfunc (a *A[T]) C() {}\nconst (\n D = iota\n E\n)\n",
  "a.rs":
    "#[derive(Debug)]\npub struct A<T>(T);\nimpl<T> B for A<T> { fn c(&self) {} }\nmod d { const E: u8 = 1; }\n",
};

export const OPENAPI = {
  openapi: "3.1.0",
  security: [{ key: [] }],
  paths: {
    "/orders": {
      parameters: [{ $ref: "#/components/schemas/Id" }],
      get: { responses: { 200: { $ref: "other.json#/components/schemas/Order" } } },
    },
  },
  components: {
    securitySchemes: { key: { type: "http" } },
    schemas: {
      Id: { description: 'an "id"', maximum: 2 ** 63 },
      Order: {
        items: { $ref: "#/components/schemas/Order" },
        discriminator: { mapping: { a: "Id" } },
      },
    },
  },
};

export const YAML =
  "base: &base {a: 1, b: [2, 0x10, .inf]}\nuse:\n  <<: *base\n  when: !!timestamp 2030-01-01\n  text: |\n    line\nlist:\n  - *base\n  - 9223372036854775807\n";

export const HTML =
  '<!doctype html><meta charset="utf-8"><main id="a"><h1>Terms &amp; <b>more</b></h1><!-- c --><pre> x\n y</pre><script>1</script><div><p>One<p>Two</div></main>';

export const PUSH = {
  ref: "refs/heads/main",
  before: "a".repeat(40),
  after: "b".repeat(40),
  forced: false,
  commits: [{ added: ["src/a.ts"], removed: [], modified: ["README.md"] }],
  repository: { id: 7, full_name: "acme/app", pushed_at: 1_700_000_000 },
};
