// The CEL library has no budget, and its `matches` can backtrack. So an expression is written out
// again with the functions of meters.ts around every operand and loop, and that text is what runs.

import type { ASTNode } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { stepsToRead } from "../budget.ts";
import { NARROWING_LIMITS } from "../limits.ts";
import { COSTLY, LINEAR } from "./meters.ts";

/** An expression that cannot be used. */
export class ExpressionError extends Error {
  override name = "ExpressionError";
  /** Where the trouble is. The first character is 1. */
  readonly position: number;

  constructor(message: string, offset: number) {
    super(`${message}, at character ${offset + 1}`);
    this.position = offset + 1;
  }
}

export interface Metered {
  text: string;
  /** What one pass over it costs, apart from its loops and the size of its operands. */
  steps: number;
  compileSteps: number;
  /** Every identifier in it. */
  names: Set<string>;
  /** The patterns that `__matches` names by their index. */
  patterns: RE2JS[];
}

const LOOPS = ["all", "exists", "exists_one", "map", "filter"];
/** A node runs together with its meters. */
const NODE_STEPS = 2;
/** Compiling one node, or one instruction of a pattern, takes about this long. */
const COMPILE_STEPS = 150;

/** @throws {ExpressionError} If the expression is too large, or uses what has no bound. */
export function withMeters(root: ASTNode): Metered {
  const { expressionDepth, patternInstructions } = NARROWING_LIMITS;
  const names = new Set<string>();
  const patterns: RE2JS[] = [];
  let steps = 0;
  let depth = 0;
  let instructions = 0;

  const read = (node: ASTNode) => (node.op === "value" ? write(node) : `__read(${write(node)})`);
  const fallible = (node: ASTNode) => `(__try() ? __tried(${write(node)}) : false)`;

  function write(node: ASTNode): string {
    if (++depth > expressionDepth)
      throw new ExpressionError(`is nested deeper than ${expressionDepth} levels`, node.start);
    steps += NODE_STEPS;
    const text = writeNode(node);
    depth--;
    return text;
  }

  function writeNode(node: ASTNode): string {
    switch (node.op) {
      case "value": {
        const literal = node.input.slice(node.start, node.end);
        steps += stepsToRead(literal);
        return `(${literal})`;
      }
      case "id":
        if (node.args.startsWith("__"))
          throw new ExpressionError("a name may not start with __", node.start);
        names.add(node.args);
        return node.args;
      case ".":
        return `${write(node.args[0])}.${node.args[1]}`;
      case "[]":
        return `${write(node.args[0])}[${read(node.args[1])}]`;
      case ".?":
      case "[?]":
        throw new ExpressionError("optional access is not offered: use has()", node.start);
      case "list":
        return `[${node.args.map(write).join()}]`;
      case "map":
        return `{${node.args.map(([key, item]) => `${literalKey(key)}:${write(item)}`).join()}}`;
      case "?:":
        return `(${write(node.args[0])} ? ${write(node.args[1])} : ${write(node.args[2])})`;
      case "||":
      case "&&":
        return `(${fallible(node.args[0])} ${node.op} ${write(node.args[1])})`;
      case "!_":
      case "-_":
        return `(${node.op[0]}${write(node.args)})`;
      case "in":
        return `(${read(node.args[0])} in __search(${write(node.args[1])}))`;
      case "call":
        return writeCall(node, node.args[0], undefined, node.args[1]);
      case "rcall":
        return writeCall(node, ...node.args);
      default:
        return `(${read(node.args[0])} ${node.op} ${read(node.args[1])})`;
    }
  }

  /** With other keys, the name of a map's type can double at each level, and checking it never ends. */
  function literalKey(key: ASTNode): string {
    if (key.op === "value") return write(key);
    throw new ExpressionError("the key of a map must be written out", key.start);
  }

  function writeCall(
    node: ASTNode,
    name: string,
    receiver: ASTNode | undefined,
    args: ASTNode[],
  ): string {
    const call = ([first, ...rest]: string[]) =>
      receiver ? `${first}.${name}(${rest.join()})` : `${name}(${[first, ...rest].join()})`;
    const operands = receiver ? [receiver, ...args] : args;
    if (name === "has" || name === "bind") return call(operands.map(write));
    if (receiver && LOOPS.includes(name)) {
      const items = write(receiver);
      const before = steps;
      const passesErrors = name === "all" || name === "exists";
      const body = args.map((arg, index) => (passesErrors && index > 0 ? fallible : write)(arg));
      return call([`__each(${items}, ${steps - before})`, ...body]);
    }
    if (name === "matches") return writeMatch(node, operands);
    if (name === "size") return call(operands.map((operand) => `__look(${write(operand)})`));
    if (LINEAR.has(name)) return call(operands.map(read));
    if (!COSTLY.has(name)) throw new ExpressionError(`there is no function ${name}`, node.start);
    const [first, second, ...rest] = operands.map(read);
    const paid = call([`__${name}(__a, __b)`, ...(second ? ["__b"] : []), ...rest]);
    return `cel.bind(__a, ${first}, cel.bind(__b, ${second ?? "null"}, ${paid}))`;
  }

  function writeMatch(node: ASTNode, [text, pattern]: ASTNode[]): string {
    if (!text || pattern?.op !== "value" || typeof pattern.args !== "string")
      throw new ExpressionError("matches takes a pattern that is written out", node.start);
    const compiled = compilePattern(pattern.args, pattern.start);
    instructions += compiled.programSize();
    if (instructions > patternInstructions) {
      const message = `its patterns need more than ${patternInstructions} instructions`;
      throw new ExpressionError(message, pattern.start);
    }
    const index = patterns.push(compiled) - 1;
    return `__matches(${write(text)}, ${index})`;
  }

  const text = write(root);
  const compileSteps = (steps / NODE_STEPS + instructions) * COMPILE_STEPS;
  return { text, steps, compileSteps, names, patterns };
}

function compilePattern(pattern: string, offset: number): RE2JS {
  const { patternChars } = NARROWING_LIMITS;
  if (pattern.length > patternChars)
    throw new ExpressionError(`the pattern is longer than ${patternChars} characters`, offset);
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    const why = error instanceof Error ? error.message : String(error);
    throw new ExpressionError(`the pattern is not valid RE2 (${why})`, offset);
  }
}
