const GAP = "…";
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

/** Shortens names that are shown together. Those that would read alike show where they differ. */
export function shortenApart(names: string[], most: number): Map<string, string> {
  const short = new Map(names.map((name) => [name, shortenMiddle(name, most)]));
  const part = (group: string[]) => {
    const groups = new Map<string | undefined, string[]>();
    for (const name of group)
      groups.set(short.get(name), [...(groups.get(short.get(name)) ?? []), name]);
    for (const alike of groups.values()) {
      if (alike.length === 1) continue;
      const from = Math.max(0, sharedStart(alike.map(lettersOf)) - Math.floor(most / 3));
      for (const name of alike) short.set(name, windowOf(lettersOf(name), from, most));
      if (alike.length < group.length || group === all) part(alike);
    }
  };
  const all = [...short.keys()];
  part(all);
  return short;
}

function sharedStart([first = [], ...others]: string[][]): number {
  const at = first.findIndex((letter, index) => others.some((other) => other[index] !== letter));
  return at < 0 ? first.length : at;
}

function windowOf(letters: string[], from: number, most: number): string {
  const rest = from > 0 ? [GAP, ...letters.slice(from)] : letters;
  return (rest.length > most ? [...rest.slice(0, most - 1), GAP] : rest).join("");
}
