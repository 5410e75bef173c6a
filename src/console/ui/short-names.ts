const GAP = "…";
const IN_A_WORD = /[\p{L}\p{N}]/u;
const segmenter = new Intl.Segmenter();
const lettersOf = (text: string) => Array.from(segmenter.segment(text), ({ segment }) => segment);

/**
 * Cuts the middle out of a name that is longer than `most`, since names tend to differ at their end.
 *
 * @example shortenMiddle("plans/2026/q4/europe/berlin", 16) // "plans/…pe/berlin"
 */
export function shortenMiddle(name: string, most: number): string {
  const letters = lettersOf(name);
  if (letters.length <= most) return name;
  const head = Math.floor((most - 1) * 0.4);
  const tail = most - 1 - head;
  return [...letters.slice(0, head), GAP, ...letters.slice(letters.length - tail)].join("");
}

/**
 * Shortens names that are shown together. Those that would read alike show each place where they differ.
 *
 * @example "…q3/…/berlin…weekly…" beside "…q4/…/paris…monthly…"
 */
export function shortenApart(names: string[], most: number): Map<string, string> {
  const short = new Map(names.map((name) => [name, shortenMiddle(name, most)]));
  const labels = [...short.values()];
  const alike = [...short]
    .filter(([, label]) => labels.indexOf(label) !== labels.lastIndexOf(label))
    .map(([name]) => lettersOf(name));
  for (const letters of alike) {
    const others = alike.filter((other) => other !== letters);
    const partings = new Set(others.map((other) => sharedStart(letters, other)));
    short.set(letters.join(""), around(letters, [...partings], most));
  }
  return short;
}

function sharedStart(letters: string[], other: string[]): number {
  const at = letters.findIndex((letter, index) => other[index] !== letter);
  return at < 0 ? letters.length : at;
}

/** Keeps the letters at these places, then the rest of their words, then what is nearest. */
function around(letters: string[], places: number[], most: number): string {
  // The letters of one word share a number, and any other character has one of its own.
  let breaks = 0;
  const words = letters.map((letter) => {
    if (IN_A_WORD.test(letter)) return 2 * breaks;
    breaks++;
    return 2 * breaks - 1;
  });
  const farness = letters.map((_, index) =>
    Math.min(
      ...places.map(
        (place) => Math.abs(index - place) + (words[index] === words[place] ? 0 : letters.length),
      ),
    ),
  );
  const nearestFirst = [...letters.keys()].sort((a, b) => (farness[a] ?? 0) - (farness[b] ?? 0));
  const kept = new Set<number>();
  const shown = () =>
    letters.flatMap((letter, index) => {
      if (kept.has(index)) return letter;
      return index === 0 || kept.has(index - 1) ? GAP : [];
    });
  for (const index of nearestFirst) {
    kept.add(index);
    if (shown().length <= most) continue;
    kept.delete(index);
    break;
  }
  return shown().join("");
}
