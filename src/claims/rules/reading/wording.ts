// What the words around a name say about it. Only the name's own clause counts: "Never log card
// numbers, least of all in `keys.ts`" still says that the file exists.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"), "i");

/** Stands for any other name in the sentence, so that its letters are not read as words. */
const NAME = "§";
const ARTICLES =
  "(?:(?:a|an|the|any|new|old|your|own|its|their|local|empty|separate|matching|corresponding|optional|temporary|single|raw|bare|plain|file|folder|directory|script|class|function|method|flag|called|named)\\s+){0,4}";
const NOUN = "(?:[a-z]+\\s+){0,2}?";

const PLACEHOLDER =
  /[<>{}$…%]|\.\.\.(\/|$)|\.\.\.[^\]]|\bpath\/to\b|X{3,}|YYYY|NNN|X[._-]Y[._-]Z|\/(YEAR|MONTH|DATE|NAME|ID|SLUG|LANG|LOCALE)([./]|$)|^https?:\/\/([^/]*\.)?(example(\.\w+)?|localhost)([:/]|$)/;
const INVENTED =
  /(^|[^a-zA-Z])(my|your|foo|baz|some|xxx|xyz|specific(?=[_-]?(test|file))|example(?!s|$))(?![a-z])|[a-z][A-C]\b|\.[a-z]+_name$|(^|\/)((test|spec)[_-])?(file|module)_?name\.\w+$|(My|Your|Foo|Baz|Some|Xxx|Xyz|Example|MY_|YOUR_|FOO)(?![a-z])|(^|[/._-])(my|your)(app|module|project|file|package|lib|test)/;

/** Such a name need not exist, but may be watched if it does. */
export const TO_BE_MADE = "named as something to be made";

const PAST = "named as past or unwanted";

const SKIPS: [reason: string, before: RegExp, after?: RegExp][] = [
  [
    PAST,
    anyOf(
      `\\b(not|no|never|avoid|avoiding|(?<!(?:never|not|n['’]t)\\b[^,;:]*)without|instead of|rather than|over|unlike|vs\\.?|versus|nor)\\s+(?:(?:use|using|in|via|from)\\s+)?${ARTICLES}$`,
      `(\\bnot|n['’]t|\\bnever|\\bno longer|\\bstop)\\s+(?:\\w+ly\\s+)?(?:\\w+ or )?(use|uses|using|add|create|recreate|introduce|reintroduce|restore|bring back|commit|have|has|need|install|name it)\\s+${ARTICLES}$`,
      `\\b(previously|formerly|originally|used to (?:be|use|have)|was|were)(?:\\s+(?:in|at|under|called|named|known as|used|lived in|located in))?:?\\s+${ARTICLES}$`,
      `\\b(removed|deleted|dropped|retired|replaces|replaced|replacing|supersedes|former|old|deprecated)\\s+${ARTICLES}$`,
      `\\b(renamed|moved|migrated|migrating|ported|switched|extracted|split)(?:\\s+\\w+){0,2}\\s+(from|out of)\\s+${ARTICLES}$`,
      `\\b(away from|(moved|migrated|switched) off|got rid of|stopped using|(not|n['’]t) look for)\\s+${ARTICLES}$`,
      "(❌|✗|🚫|\\b(bad|wrong|incorrect|avoid|don['’]t):)[^✅✓]*$",
    ),
    anyOf(
      `^${NOUN}(is|are|was|were|has been|have been|got)\\s+(?:(?:now|long|since|later)\\s+)?(gone|removed|deleted|renamed|replaced|moved|dropped|retired|obsolete|deprecated|banned|forbidden|merged into|split|no longer|not (used|supported|available|present|allowed))`,
      `^${NOUN}(no longer|(does|do)(n['’]t| not) exist|became|moved to|went away|(is|are)n['’]t (used|there|here))`,
      "^used to|^\\((now )?(removed|deleted|gone|deprecated|old)",
    ),
  ],
  [
    TO_BE_MADE,
    anyOf(
      `\\b(creates?|creating|writes?(?: out)?|writing|generates?|generating|produces?|producing|emits?|outputs?|scaffolds?|downloads?|adds?|adding|introduce|touch|saves?|name it|call it)\\s+${ARTICLES}$`,
      `\\b(writes?|written|saves?|saved|outputs?|generated|created|emitted|installed|installs|downloaded|cached|logged|copied|copy|rename|compiled|compiles|builds|built|persisted)\\b(?:\\s+\\S+){0,4}?\\s+(to|into|as|at|in|under)\\s+${ARTICLES}$`,
      `\\b(new|generated|planned|future|optional|(git)?ignored|untracked|user['’]s)\\s+${ARTICLES}$`,
    ),
    anyOf(
      `^${NOUN}(is|are|gets?|will be)\\s+(?:\\w+ly\\s+|auto-?)?(created|generated|written|planned|added|(git-?)?ignored|optional|untracked|not (tracked|committed|checked in))`,
      "^[\\s(,:—–-]*(auto-?generated|generated|planned|optional|git-?ignored|untracked|not (tracked|committed)|to be created|create it|(if|when) (it |they |one )?(exists?|(is )?present|any))",
      `^${NOUN}(at (run ?time|start-?up|install)|on (the )?first (run|start|launch)|(in|into|to) (your|the user['’]s) home)`,
      `^${NOUN}(exists?|is (present|missing|absent))\\b(?=,)`,
    ),
  ],
];

/** "Refactored `a.py` into modules" tells what became of a name. */
const CHANGED = [
  new RegExp(
    `(\\b(refactored|migrated|converted|renamed|moved|merged|split)|✅ \\w+)\\s+${ARTICLES}$`,
    "i",
  ),
  /^(in)?to\b/i,
] as const;

/** What a name that a sentence warns against is preceded by, anywhere in its clause. */
const WARNING = /(\b(not|never|no|avoid\w*|ban\w*|stop)\b|n['’]t\b)[^.,;:—§]*$/i;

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

/** A rule on how to write links shows some, and they lead nowhere. */
const ON_LINKS =
  /\b(style|format\w*|writ(e|ing)|use|prefer)( \w+){0,2} (links|link text)\b|\blink(s|ing)?( \w+){0,3} (style|format\w*|form|syntax|written|conventions?)\b|^\W*(good|correct|right)\W*:/i;

export const isOnLinks = (text: string): boolean => ON_LINKS.test(text);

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
    before.slice(-300).replace(/(§(,? (or|and|nor) | [a-z]+ n?or |, | ?\/ ?))+$/, ""),
    after.slice(0, 300).replace(/^((,? (or|and|nor) |, | ?\/ ?)§)*(, (?=is|was|has))?\s*/, ""),
  ];
}

/** Whether the clause that leads up to a name is a negative one: "do not reach for `mocha`". */
export const isWarnedAgainst = (written: string, text: string): boolean =>
  WARNING.test(around(text, written)[0]);

const POINTER = new RegExp(
  `\\b(see|read|refer to|consult|(defined|documented|described|implemented|lives?) in):?\\s+${ARTICLES}$`,
  "i",
);

/** Whether a sentence sends its reader to a name: "see `HOOKS.md`". */
export const isPointedAt = (written: string, text: string): boolean =>
  POINTER.test(around(text, written)[0]);

function skipOf(before: string, after: string): string | undefined {
  if (CHANGED[0].test(before) && CHANGED[1].test(after)) return PAST;
  return SKIPS.find(([, left, right]) => left.test(before) || right?.test(after))?.[0];
}

/** Whether a sentence says that a name exists, gives it as an example, or says neither. */
export function stanceOf(
  written: string,
  text: string,
  lead = "",
): { example: boolean; skip?: string } {
  const [before, after] = around(text, written);
  const skip = skipOf(before, after);
  // "Write tests in `tests/unit/`" makes the tests. The folder is dead if history shows it going.
  const home = skip === TO_BE_MADE && written.endsWith("/") && /\b(in|under)\s+$/i.test(before);
  const branch = !/\.\w+$|\s/.test(written) && (BRANCH[0]?.test(before) || BRANCH[1]?.test(after));
  return {
    example:
      home ||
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
    skip: branch ? "probably a branch name" : home ? undefined : skip,
  };
}
