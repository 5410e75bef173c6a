import fc from "fast-check";

const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));

export const AWKWARD_TEXT = [
  ...["", " ", ".", "..", "/", "%", "%2F", "%zz", "\0", "\r\n", "\\", '"', "'", "*", "[", "(", "{"],
  ...["__proto__", "constructor", "toString", "length", "null", "latest", "a@1", "$ref", "#"],
  ...["é", "e\u0301", "😀", "\ud800", "\u202e", "\ufeff", "\u2028", "İ", "%_", "' or 1=1 --"],
  ...["0", "-1", "1e3", "9007199254740993", "0".repeat(40), `sha256:${"0".repeat(64)}`],
  ...["0000-01-01T00:00:00Z", "1969-12-31T23:59:59Z", "9999-12-31T23:59:59-23:59", "2030-02-30"],
  ...[128, 129, 256, 512, 513, 2048].flatMap((length) => ["a".repeat(length), "é".repeat(length)]),
];
const AWKWARD_NUMBERS = [
  0,
  1,
  2,
  -1,
  0.5,
  1000,
  2 ** 31,
  2 ** 32,
  9e15,
  2 ** 53 - 1,
  2 ** 53,
  1e308,
];

export const awkwardText = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...AWKWARD_TEXT) },
  fc.string({ unit: "binary" }),
  fc.string(),
);
export const awkwardNumber = fc.constantFrom(...AWKWARD_NUMBERS);
export const awkwardValue = fc.oneof(
  awkwardText,
  awkwardNumber,
  fc.constantFrom(null, true, false, [], {}, [null], [[]], { toString: 1 }, { toJSON: 1 }),
  fc.constantFrom(nested(63), nested(65), JSON.parse('{"__proto__":{"allowed":true}}')),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Every place in a JSON value, as the steps that lead to it. */
export function placesIn(value, steps = []) {
  const below = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [steps, ...below.flatMap(([step, item]) => placesIn(item, [...steps, step]))];
}

/** A copy with `change` applied at one place. `undefined` removes what was there. */
export function changedAt(value, [step, ...rest], change) {
  if (step === undefined) return change(value);
  const entries = Object.entries(value)
    .map(([name, item]) => [name, name === step ? changedAt(item, rest, change) : item])
    .filter(([, item]) => item !== undefined);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** What an edit makes of the value that it meets. */
const CHANGES = {
  replace: (_, given) => given,
  remove: () => undefined,
  append: (old, given) =>
    typeof old === "string" && typeof given === "string" ? old + given : given,
  double: (old) => (Array.isArray(old) ? [...old, ...old] : [old, old]),
};

/** One edit of a JSON value, as data, so that a failure shows it and can shrink it. */
export const valueEdit = fc.record({
  at: fc.noBias(fc.nat(9999)),
  how: fc.constantFrom("replace", ...Object.keys(CHANGES)),
  given: awkwardValue,
});

export function editValue(value, { at, how, given }) {
  const places = placesIn(value);
  const change = (old) => CHANGES[how](old, given);
  return changedAt(value, places[at % places.length], change) ?? null;
}
