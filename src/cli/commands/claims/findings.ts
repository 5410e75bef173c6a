import { readInside } from "#claims/disk.ts";
import { printable } from "#claims/errors.ts";
import { findRoot } from "#claims/git/locate.ts";
import { remember } from "#claims/memo.ts";
import { VERSION } from "#core/version.ts";
import { lineHashes } from "./line-hashes.ts";

/** Something to show beside a line of a file, in a code review. */
export interface Finding {
  rule: keyof typeof RULES;
  level: "error" | "warning";
  message: string;
  path: string;
  line?: number;
  /** The same from run to run, so that a moved finding is not a new one. */
  key: string;
}

const RULES = {
  "stale-claim": "The evidence behind a claim changed",
  "suspect-claim": "The evidence behind a claim could not be checked",
  "vanished-name": "A rules file names something that no longer exists",
  "doubtful-name": "A rules file names something that probably does not exist",
  "unchecked-name": "A name in a rules file could not be checked",
};

const escapeData = (text: string) => printable(text).replaceAll("%", "%25");
const escapeProperty = (text: string) =>
  escapeData(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** A workflow command, which GitHub Actions shows as an annotation. */
export function annotation({ rule, level, message, path, line = 1 }: Finding): string {
  const properties = `file=${escapeProperty(path)},line=${line},title=${escapeProperty(RULES[rule])}`;
  return `::${level} ${properties}::${escapeData(message)}`;
}

/** None for a file that cannot be read. GitHub then makes do with the finding's place. */
function hashesOf(path: string): string[] {
  try {
    const bytes = readInside(findRoot(process.cwd()), path);
    return bytes ? lineHashes(bytes.toString()) : [];
  } catch {
    return [];
  }
}

export function sarif(findings: readonly Finding[]): object {
  const hashes = new Map<string, string[]>();
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const results = findings.map(({ rule, level, message, path, line = 1, key }) => {
    const uri = path.split("/").map(encodeURIComponent).join("/");
    const artifactLocation = { uri, uriBaseId: "%SRCROOT%" };
    return {
      ruleId: rule,
      level,
      // In SARIF's messages, brackets make links and braces make placeholders.
      message: { text: message.replace(/[[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") },
      locations: [{ physicalLocation: { artifactLocation, region: { startLine: line } } }],
      partialFingerprints: {
        primaryLocationLineHash: remember(hashes, path, () => hashesOf(path))[line - 1],
        "stillholds/v1": key,
      },
    };
  });
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "stillholds", version: VERSION, rules } }, results }],
  };
}
