import { posix } from "node:path";
import type { Mention, Reference } from "../reading/reference.ts";
import type { Repository } from "../repository/repository.ts";
import type { Kind } from "./kind.ts";

/** `pin`: the version that is used. `floor`: the oldest that works. */
type Role = "pin" | "floor" | "both";
type Source = [file: string, pattern: RegExp, role: Role];

interface Runtime {
  /** How people write its name. */
  spoken: string;
  /** Its name in `.tool-versions` and mise.toml, and as an image. */
  tool: string;
  /** How many numbers tell one release from the next. */
  digits: number;
  sources: Source[];
}

const FIRST_LINE = /^\D*(\d[\d.]*)/;
const RUNTIMES: Runtime[] = [
  {
    spoken: "Go(?:lang)?",
    tool: "go(?:lang)?",
    digits: 2,
    sources: [
      ["go.mod", /^go ([\d.]+)/m, "both"],
      ["go.mod", /^toolchain go([\d.]+)/m, "pin"],
      [".go-version", FIRST_LINE, "pin"],
    ],
  },
  {
    spoken: "Node(?:\\.?[jJ][sS])?",
    tool: "node(?:js)?",
    digits: 1,
    sources: [
      ["package.json", /"node":\s*"(?:>=|\^.*\|\|.*?(?=\b\d))?\s*v?([\d.]+)/, "floor"],
      ["package.json", /"node":\s*"[~^]?([\d.]+)[.x]*"/, "pin"],
      [".nvmrc", FIRST_LINE, "pin"],
      [".node-version", FIRST_LINE, "pin"],
    ],
  },
  {
    spoken: "Python",
    tool: "python",
    digits: 2,
    sources: [
      ["pyproject.toml", /^(?:requires-)?python\s*=\s*["'][>~^]=?\s*([\d.]+)/m, "floor"],
      [".python-version", FIRST_LINE, "pin"],
    ],
  },
  {
    spoken: "Ruby",
    tool: "ruby",
    digits: 2,
    sources: [
      [".ruby-version", FIRST_LINE, "pin"],
      ["Gemfile", /^ruby ["']([\d.]+)/m, "pin"],
    ],
  },
  {
    spoken: "(?:Rust|MSRV)",
    tool: "rust",
    digits: 2,
    sources: [
      ["Cargo.toml", /^rust-version\s*=\s*"([\d.]+)/m, "both"],
      ["rust-toolchain.toml", /^channel\s*=\s*"([\d.]+)/m, "pin"],
      ["rust-toolchain", /^([\d.]+)/, "pin"],
    ],
  },
  {
    spoken: "PHP",
    tool: "php",
    digits: 2,
    sources: [["composer.json", /"php":\s*"[>=^~\s]*([\d.]+)/, "floor"]],
  },
  {
    spoken: "Elixir",
    tool: "elixir",
    digits: 2,
    sources: [["mix.exs", /elixir: "[~>= ]*([\d.]+)/, "floor"]],
  },
  { spoken: "Postgre(?:SQL|s)", tool: "postgres", digits: 1, sources: [] },
  { spoken: "Redis", tool: "redis", digits: 1, sources: [] },
];

/** Files that name images, at the root or one folder down. */
const IMAGE_FILES =
  /^((?!examples?\/|tests?\/)[^/]+\/)?([\w.-]*(Docker|Container)file[\w.-]*|(docker-)?compose[\w.-]*\.ya?ml)$/;

const STATED = RUNTIMES.map(
  ({ spoken }) =>
    new RegExp(
      `\\b${spoken}(?: version(?: is)?)?:? \\(?(>=? ?|≥ ?)?v?(\\d+(?:\\.\\d+)*)(?:\\.x)?(\\+| or (?:later|newer|higher|above))?`,
      "gi",
    ),
);
/** A sentence on what a release brought, or on several releases, states no requirement. */
const ABOUT_RELEASES =
  /\b(since|before|until|added|adds|introduc\w+|features?|syntax|idioms?|style|dropp?\w*|older|bug|breaks?|fails?|only|upgrad\w+|migrat\w+|unlike|(in|on|from|with) (Go|Node\S*|Python|Ruby|Rust|PHP|Elixir))\b|\d(,| or| and| to| through| ?[-–/]) ?v?\d/i;

/** After these words, "with Go 1.24" is a requirement all the same. */
const RUNS_ON =
  /\b(written|buil[dt]s?|compile[ds]?|runs?|running|develop\w*|implemented|based|deploy(s|ed)?|ships?|are|we['’]re|project is|app|service|server|library|tool|CLI|API)( \w+){0,2}? (in|on|with)\b/gi;

/** In lower case, "node 12" may be one of a cluster and "go 1.5 times" a verb, unless such words say no. */
const REQUIRES =
  /\b(us(e|es|ing)|needs?|requir\w+|versions?|install\w*|targets?|runs? (on|with|under)|buil[dt]s?|written|supports?|runtime|toolchain|minimum|pinned)\b|\d\+|[>≥]|\bv\d/i;
const OTHER_SENSE =
  /\b(clusters?|graphs?|trees?|nodes|replicas?|shards?|leader|peers?|node \d\b)|\d ?(x\b(?<!\.x)|times|%|seconds)/i;

function read(_: string, text: string): Reference[] {
  const plain = text.replace(/[*`]/g, "").replace(/\s*\|\s*/g, " ");
  if (!/\d/.test(plain) || ABOUT_RELEASES.test(plain.replace(RUNS_ON, ""))) return [];
  const isMeant = (name: string) =>
    /^[A-Z]/.test(name) ||
    (!OTHER_SENSE.test(plain) && (REQUIRES.test(plain) || /^\W*$/.test(plain.replace(name, ""))));
  return STATED.flatMap((pattern) => plain.match(pattern) ?? [])
    .filter(isMeant)
    .map((name) => ({ name }));
}

/** What the nearest folder that says anything about a runtime says, or else what any image does. */
async function declared({ tool, sources }: Runtime, mention: Mention, repository: Repository) {
  const image = new RegExp(`^(?:FROM | *image: ).*?\\b${tool}:(\\d[\\d.]*)`, "im");
  const mise = new RegExp(`^${tool} *= *"([\\d.]+)`, "m");
  const all: Source[] = [
    ...sources,
    [".tool-versions", new RegExp(`^${tool} +([\\d.]+)`, "m"), "pin"],
    ["mise.toml", mise, "pin"],
    [".mise.toml", mise, "pin"],
    ["Dockerfile", image, "pin"],
  ];
  const found: { path: string; version: string; role: Role }[] = [];
  for (const home of [...repository.foldersNear(mention), ...repository.homesOf(mention)]) {
    for (const [file, pattern, role] of all) {
      const path = posix.join(home, file);
      const version = pattern.exec(await repository.text(path))?.[1];
      if (version) found.push({ path, version, role });
    }
    if (found.length > 0) return found;
  }
  for (const path of repository.matching(IMAGE_FILES)) {
    const version = image.exec(await repository.text(path))?.[1];
    if (version) found.push({ path, version, role: "pin" });
  }
  return found;
}

/** A runtime's version, such as "Go 1.24" or "Node 20+", against what the repository declares. */
export const version: Kind = {
  noun: "version",
  inProse: read,

  async judge(mention, repository) {
    const at = STATED.findIndex((pattern) => mention.name.match(pattern));
    const [runtime, pattern] = [RUNTIMES[at], STATED[at]];
    if (!runtime || !pattern || mention.example) return undefined;
    const [, sign, stated = "", orLater] = [...mention.name.matchAll(pattern)][0] ?? [];
    // "Rust 2024" is an edition, and "Python 3" a family.
    if (stated.split(".").length < runtime.digits) return undefined;
    const atLeast =
      !!(sign ?? orLater) || /\b(minimum|at least|MSRV)\b/i.test(mention.sentence.text);
    /** Negative if the stated version is the older. */
    const compare = (other: string) => {
      const [a, b] = [stated.split("."), other.split(".")];
      const steps = a
        .slice(0, Math.min(runtime.digits, b.length))
        .map((part, index) => Number(part) - Number(b[index]));
      return steps.find((step) => step !== 0) ?? 0;
    };
    const sources = await declared(runtime, mention, repository);
    if (sources.some(({ version }) => compare(version) === 0)) return undefined;
    const tooOld = sources.find(({ version, role }) => role !== "pin" && compare(version) < 0);
    const other = sources.find(
      ({ version, role }) => role !== "floor" && (!atLeast || compare(version) > 0),
    );
    const source = tooOld ?? other;
    if (!source) return undefined;
    const release = source.version.split(".").slice(0, stated.split(".").length).join(".");
    // One image among several sources, or a service for development, may differ on purpose.
    const isImage = /(Docker|Container)file/.test(source.path);
    return {
      certain: isImage ? sources.length === 1 : !/\.ya?ml$/.test(source.path),
      problem: `disagrees with ${source.path}, which says ${source.version}`,
      was: source.path,
      suggestion: mention.name.replace(stated, release),
    };
  },
};
