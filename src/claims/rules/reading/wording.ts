// What the words around a name say about it. Only the name's own clause counts: "Never log card
// numbers, least of all in `keys.ts`" still says that the file exists.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"), "i");

/** Stands for any other name in the sentence, so that its letters are not read as words. */
const NAME = "§";
const ARTICLES =
  "(?:(?:a|an|the|any|new|old|your|own|its|their|local|empty|separate|matching|corresponding|optional|temporary|single|raw|bare|plain|file|folder|directory|script|class|function|method|flag|called|named)\\s+){0,4}";
const NOUN = "(?:[a-z]+\\s+){0,2}?";

const PLACEHOLDER =
  /[<>{}$…%]|\.\.\.(\/|$)|\.\.\.[^\]]|\bpath\/to\b|X{3,}|YYYY|NNN|^https?:\/\/([^/]*\.)?(example(\.\w+)?|localhost)([:/]|$)/;
const INVENTED =
  /(^|[^a-zA-Z])(my|your|foo|baz|some|xxx|xyz|specific(?=[_-]?(test|file))|example(?!s|$))(?![a-z])|[a-z][A-C]\b|\.[a-z]+_name$|(My|Your|Foo|Baz|Some|Xxx|Xyz|Example|MY_|YOUR_|FOO)(?![a-z])|(^|[/._-])(my|your)(app|module|project|file|package|lib|test)/;

/** Such a name need not exist, but may be watched if it does. */
export const TO_BE_MADE = "named as something to be made";

const SKIPS: [reason: string, before: RegExp, after?: RegExp][] = [
  [
    "named as past or unwanted",
    anyOf(
      `\\b(not|no|never|avoid|avoiding|without|instead of|rather than|over|unlike|vs\\.?|versus|nor)\\s+(?:(?:use|using|in|via|from)\\s+)?${ARTICLES}$`,
      `(\\bnot|n['’]t|\\bnever|\\bno longer|\\bstop)\\s+(?:\\w+ly\\s+)?(?:\\w+ or )?(use|uses|using|add|create|recreate|introduce|reintroduce|restore|bring back|commit|have|has|need|install|name it)\\s+${ARTICLES}$`,
      `\\b(previously|formerly|originally|used to be|was|were)(?:\\s+(?:in|at|under|called|named|known as|used|lived in|located in))?:?\\s+${ARTICLES}$`,
      `\\b(removed|deleted|dropped|retired|replaces|replaced|replacing|supersedes|former|old|deprecated)\\s+${ARTICLES}$`,
      `\\b(renamed|moved|migrated|migrating|ported|switched|extracted|split)(?:\\s+\\w+){0,2}\\s+(from|out of)\\s+${ARTICLES}$`,
      "(❌|✗|🚫|\\b(bad|wrong|incorrect|avoid|don['’]t):)[^✅✓]*$",
    ),
    anyOf(
      `^${NOUN}(is|are|was|were|has been|have been|got)\\s+(?:(?:now|long|since|later)\\s+)?(gone|removed|deleted|renamed|replaced|moved|dropped|retired|obsolete|deprecated|banned|forbidden|merged into|split|no longer|not (used|supported|available|present|allowed))`,
      `^${NOUN}(no longer|(does|do)(n['’]t| not) exist|became|moved to)`,
      "^used to|^\\((now )?(removed|deleted|gone|deprecated|old)",
    ),
  ],
  [
    TO_BE_MADE,
    anyOf(
      `\\b(creates?|creating|writes?|writing|generates?|generating|produces?|producing|emits?|outputs?|scaffolds?|downloads?|adds?|adding|introduce|touch|saves?|name it|call it)\\s+${ARTICLES}$`,
      `\\b(writes?|written|saves?|saved|outputs?|generated|created|emitted|installed|installs|downloaded|cached|logged|copied|copy|rename|compiled|compiles|builds|built|persisted)\\b(?:\\s+\\S+){0,4}?\\s+(to|into|as|at|in|under)\\s+${ARTICLES}$`,
      `\\b(new|generated|planned|future|optional|(git)?ignored|untracked|user['’]s)\\s+${ARTICLES}$`,
    ),
    anyOf(
      `^${NOUN}(is|are|gets?|will be)\\s+(?:\\w+ly\\s+|auto-?)?(created|generated|written|planned|added|(git-?)?ignored|optional|untracked|not (tracked|committed|checked in))`,
      "^[\\s(,:—–-]*(auto-?generated|generated|planned|optional|git-?ignored|untracked|not (tracked|committed)|to be created|create it|(if|when) (it |they |one )?(exists?|(is )?present|any))",
      `^${NOUN}(exists?|is (present|missing|absent))\\b(?=,)`,
    ),
  ],
];

const BRANCH = [
  /\b(branch(es)?(\s+(names?|prefix(es)?|named|called|like|with|as|from|off|is|are|use))*:?|git (checkout|switch|push|rebase|merge)( -\w+)?)\s+$/i,
  /^branch(es)?\b/i,
];
const EXAMPLE =
  /\b(e\.?g\b|for (example|instance)|such as|like|examples?\b|say|ex\.|imagine|suppose|naming|named|names? (it|them)|convention|suffix|prefix|(relative|absolute) (paths?|links?)|(snake|camel|pascal|kebab)[-_ ]?case)|→|->/i;
/** The sentence is about a plan, or about some other product's insides. */
const ELSEWHERE =
  /\b(RFC|TODO|[Pp]ropos(al|ed)|[Pp]lanned|[Ff]uture|would|could|upstream|Claude|Codex|Cursor|Copilot)\b|\b[A-Z][a-z]+['’]s §/;
const EXAMPLES_FOLLOW =
  /\b(examples?|e\.g|such as|for instance|naming|template|good|bad|never|avoid|don['’]t)\b/i;

export const isPlaceholder = (name: string): boolean => PLACEHOLDER.test(name);

/** A name such as `my-feature` or `FooService`, which stands for any name. */
export const isInvented = (name: string): boolean => INVENTED.test(name);

/** The words before and after a name, without the list of other names that it is part of. */
function around(text: string, written: string): [before: string, after: string] {
  const marked = text.includes(`\`${written}\``)
    ? text.replace(`\`${written}\``, "\0")
    : text.replace(written, "\0");
  const plain = marked
    .replace(/\[[^\]]*\]\([^)]*\)|`[^`]*`/g, (span) => (span.includes("\0") ? "\0" : NAME))
    .replace(/[*_"“”]/g, "");
  const [before = "", after = ""] = plain.split("\0");
  return [
    before.slice(-300).replace(/(§(,? (or|and|nor) |, | ?\/ ?))+$/, ""),
    after.slice(0, 300).replace(/^((,? (or|and|nor) |, | ?\/ ?)§)*\s*/, ""),
  ];
}

/** Whether a sentence says that a name exists, gives it as an example, or says neither. */
export function stanceOf(
  written: string,
  text: string,
  lead = "",
): { example: boolean; skip?: string } {
  const [before, after] = around(text, written);
  const [skip] = SKIPS.find(([, left, right]) => left.test(before) || right?.test(after)) ?? [];
  const branch = !/\.\w+$|\s/.test(written) && (BRANCH[0]?.test(before) || BRANCH[1]?.test(after));
  return {
    example:
      INVENTED.test(written) ||
      EXAMPLE.test(before) ||
      ELSEWHERE.test(`${before}§${after}`) ||
      /^(→|->)/.test(after) ||
      EXAMPLES_FOLLOW.test(
        lead
          .replace(/`[^`]*`/g, "")
          .split(/(?<!e\.g)\.(?:\s|$)/)
          .at(-1) ?? "",
      ),
    skip: branch ? "probably a branch name" : skip,
  };
}
