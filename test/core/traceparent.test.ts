import { expect, test } from "vitest";
import { parseTraceparent } from "#core/traceparent.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const SPAN = "00f067aa0ba902b7";
const VALID = `00-${TRACE}-${SPAN}-01`;

test.each(["00", "01", "03"])("version 00 with the flags %s is kept as it is", (flags) => {
  expect(parseTraceparent(`00-${TRACE}-${SPAN}-${flags}`)).toBe(`00-${TRACE}-${SPAN}-${flags}`);
});

test.each(["01", "09", "01-what-comes-later"])(
  "a later version is read as far as it is known: %s",
  (end) => {
    expect(parseTraceparent(`cc-${TRACE}-${SPAN}-${end}`)).toBe(VALID);
  },
);

test.each([
  null,
  "",
  VALID.toUpperCase(),
  VALID.slice(0, -1),
  `${VALID}0`,
  `${VALID}-more`,
  `${VALID}\n`,
  `${VALID}, ${VALID}`,
  `cc-${TRACE}-${SPAN}-01-more, ${VALID}`,
  `cc-${TRACE}-${SPAN}-01.more`,
  `ff-${TRACE}-${SPAN}-01`,
  `00-${"0".repeat(32)}-${SPAN}-01`,
  `00-${TRACE}-${"0".repeat(16)}-01`,
  `00-${TRACE.replace("4", "g")}-${SPAN}-01`,
])("%j is ignored", (header) => {
  expect(parseTraceparent(header)).toBeUndefined();
});
