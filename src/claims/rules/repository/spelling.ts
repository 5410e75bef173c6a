const letters = (text: string) => [...text].sort().join("");

/** Two neighbouring letters changed places, which is a slip and not another word. */
export const isSwap = (a: string, b: string): boolean => isSlip(a, b) && letters(a) === letters(b);

/** Whether one letter added, dropped, changed or swapped with the next turns `a` into `b`. */
export function isSlip(a: string, b: string): boolean {
  if (a === b || Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  // `v1` and `v2` are two things, and so are `cat` and `car`.
  if (/\d/.test(`${a[at]}${b[at]}`) || Math.max(a.search(/\.\w+$|$/), 0) < 4) return false;
  const rest = (text: string, skip: number) => text.slice(at + skip);
  return (
    rest(a, 1) === rest(b, 1) ||
    rest(a, 1) === rest(b, 0) ||
    rest(a, 0) === rest(b, 1) ||
    (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(a, 2) === rest(b, 2))
  );
}

/** A name without its letter case and separators, so that `dry-fire` meets `DryFire`. */
export const folded = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

/** The only one of `names` that `name` could be a misspelling of. */
export function nearMiss(name: string, names: Iterable<string>): string | undefined {
  const key = folded(name);
  const near = [...names].filter(
    (each) => each !== name && (isSlip(name, each) || (key !== "" && folded(each) === key)),
  );
  return near.length === 1 ? near[0] : undefined;
}

/** The words of `syncAccountsJob` or `sync_accounts_job`, in lower case. */
export const partsOf = (name: string): string[] =>
  (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+/g) ?? []).map((part) => part.toLowerCase());
