import { parse } from "@babel/parser";

/** A file's text with a bug in it. Throws unless the text to replace stands there exactly once. */
export function plant(text, { name, file, find, put }) {
  const parts = text.split(find);
  if (parts.length === 2) return parts.join(put);
  throw new Error(
    `The bug "${name}" no longer applies: ${file} holds its text ${parts.length - 1} times. ` +
      "Bring its entry in test/simulator/planted-bugs/ up to date.",
  );
}

/**
 * A file's text with many bugs in it, each of which acts only while `globalThis.plantedBug` is its
 * name. The function around a bug gets a second body for that. So one bundle serves for all bugs,
 * and its code is compiled once.
 */
export function plantSwitched(text, bugs) {
  const bodies = functionBodies(parse(text, { sourceType: "module", plugins: ["typescript"] }));
  const innermost = bugs.map((bug) => {
    plant(text, bug);
    const start = text.indexOf(bug.find);
    const body = bodies.findLast((one) => holds(one, { start, end: start + bug.find.length }));
    if (body) return body;
    throw new Error(`The bug "${bug.name}" must lie within the body of one function.`);
  });
  const outermost = bodies.filter(
    (body) => innermost.find((other) => holds(other, body) && other !== body) === undefined,
  );
  return outermost.reduceRight((result, body) => {
    const own = bugs.filter((_, index) => holds(body, innermost[index]));
    if (!innermost.includes(body)) return result;
    const original = text.slice(body.start, body.end);
    const isBlock = body.type === "BlockStatement";
    const cases = own.map((bug) => {
      const isOn = `globalThis.plantedBug === ${JSON.stringify(bug.name)}`;
      const changed = plant(original, bug);
      return isBlock ? `if (${isOn}) ${changed} else ` : `${isOn} ? (${changed}) : `;
    });
    const switched = isBlock
      ? `{ ${cases.join("")}${original} }`
      : `${cases.join("")}(${original})`;
    return result.slice(0, body.start) + switched + result.slice(body.end);
  }, text);
}

const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** In the order in which they start. */
function functionBodies(node) {
  const inner = Object.values(node)
    .filter((child) => child && typeof child === "object")
    .flatMap(functionBodies);
  const isFunction = /Function|Method/.test(node.type ?? "") && node.body;
  return (isFunction ? [node.body, ...inner] : inner).sort((a, b) => a.start - b.start);
}
