import fc from "fast-check";
import { awkwardText, editValue, valueEdit } from "./values.ts";

const SYNTAX = [
  ..."\"'`\\/#:=,;.*?+|&!@$%^~<>()[]{}-_ \t\n",
  "\r\n",
  "\\\n",
  '\\"',
  "**",
  "--",
  "1",
];
const piece = fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...SYNTAX) }, awkwardText);
const position = fc.noBias(fc.nat(9999));

const EDITS = {
  insert: (before, after, { text }) => before + text + after,
  overwrite: (before, after, { text, span }) => before + text + after.slice(span),
  drop: (before, after, { span }) => before + after.slice(span),
  repeat: (before, after, { span }) => before + after.slice(0, span * 8) + after,
  cutOff: (before) => before,
};

export const textEdit = fc.record({
  at: position,
  how: fc.constantFrom(...Object.keys(EDITS)),
  text: piece,
  span: fc.integer({ min: 1, max: 12 }),
});

export function editText(text, edit) {
  const at = edit.at % (text.length + 1);
  return EDITS[edit.how](text.slice(0, at), text.slice(at), edit);
}

function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/** A good text with a few edits. JSON is also edited as a value, so that it stays well formed. */
export function damaged(samples) {
  const few = (edit) => fc.array(edit, { minLength: 1, maxLength: 3 });
  return fc.constantFrom(...samples).chain((sample) => {
    const asText = few(textEdit).map((edits) => edits.reduce(editText, sample));
    if (!isJson(sample)) return asText;
    const asValue = few(valueEdit).map((edits) => edits.reduce(editValue, JSON.parse(sample)));
    return fc.oneof(asText, { weight: 2, arbitrary: asValue.map((one) => JSON.stringify(one)) });
  });
}

/** A good text with a long run of one short piece in it, which is what makes a pattern backtrack. */
export function pumped(samples) {
  const run = fc.oneof(
    fc
      .array(fc.constantFrom(...SYNTAX, "a"), { minLength: 1, maxLength: 2 })
      .map((all) => all.join("")),
    fc.integer({ min: 1, max: 6 }),
  );
  return fc
    .tuple(fc.constantFrom(...samples), position, run, fc.boolean())
    .map(([sample, place, unit, cutOff]) => {
      const at = place % sample.length;
      return {
        before: sample.slice(0, at),
        unit: typeof unit === "string" ? unit : sample.slice(at, at + unit),
        after: cutOff ? "\u0001" : sample.slice(at),
      };
    });
}

export const inflate = ({ before, unit, after }, chars) =>
  before + unit.repeat(Math.ceil(chars / unit.length)) + after;
