import { type ParserPlugin, parse } from "@babel/parser";
import type { Node } from "@babel/types";
import type { Declarations } from "./declarations.ts";
import { childrenOf, scriptTokens } from "./script-tokens.ts";

const PROPOSALS: ParserPlugin[] = [
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "deprecatedImportAssert",
  "sourcePhaseImports",
];
/** Babel also reports what a type checker would, such as a name declared twice. That hides nothing. */
const SYNTAX_ERROR = /^(MissingSemicolon|UnexpectedToken$|Unterminated)/;

/** The dialects that a file may be written in, the likeliest first. */
function dialectsOf(path: string): ParserPlugin[][] {
  const typescript: ParserPlugin = ["typescript", { dts: /\.d\.([^./]+\.)?[cm]?ts$/.test(path) }];
  const base: ParserPlugin[] = /\.[cm]?ts$/.test(path) ? [typescript] : [typescript, "jsx"];
  const flow: ParserPlugin[][] = /\.[cm]?jsx?$/.test(path) ? [["flow", "jsx", "decorators"]] : [];
  return [[...base, "decorators"], [...base, "decorators-legacy"], ...flow];
}

function programOf(path: string, source: string): Node | undefined {
  for (const dialect of dialectsOf(path)) {
    try {
      const { program, errors } = parse(source, {
        sourceType: "unambiguous",
        errorRecovery: true,
        attachComment: false,
        allowAwaitOutsideFunction: true,
        plugins: [...dialect, ...PROPOSALS],
      });
      if (!errors?.some(({ reasonCode }) => SYNTAX_ERROR.test(reasonCode))) return program;
    } catch {
      // The next dialect may read it.
    }
  }
  return undefined;
}

/** `a`, `"a"`, `#a` or `a.b.c`, as it is written in a symbol's name. */
function spell(node: Node | null | undefined): string | undefined {
  if (node?.type === "Identifier") return node.name;
  if (node?.type === "StringLiteral" || node?.type === "NumericLiteral") return String(node.value);
  if (node?.type === "PrivateName") return `#${node.id.name}`;
  const names: string[] = [];
  let part: Node | null | undefined = node;
  for (; part?.type === "MemberExpression" && !part.computed; part = part.object) {
    names.unshift(spell(part.property) ?? "");
  }
  return part?.type === "Identifier" ? [part.name, ...names].join(".") : undefined;
}

/** The names that a pattern binds. */
function bindingsOf(pattern: Node | null): string[] {
  if (pattern?.type === "Identifier") return [pattern.name];
  if (pattern?.type === "ObjectPattern") return pattern.properties.flatMap(bindingsOf);
  if (pattern?.type === "ArrayPattern") return pattern.elements.flatMap(bindingsOf);
  if (pattern?.type === "ObjectProperty") return bindingsOf(pattern.value);
  if (pattern?.type === "AssignmentPattern") return bindingsOf(pattern.left);
  return pattern?.type === "RestElement" ? bindingsOf(pattern.argument) : [];
}

/** The name that a node defines. Variables are apart, as one statement can define several. */
function nameOf(node: Node): string | undefined {
  switch (node.type) {
    case "FunctionDeclaration":
    case "ClassDeclaration":
    case "TSDeclareFunction":
    case "TSInterfaceDeclaration":
    case "TSTypeAliasDeclaration":
    case "TSEnumDeclaration":
    case "TSModuleDeclaration":
      return node.type === "TSModuleDeclaration" && node.kind === "global"
        ? undefined
        : spell(node.id);
    case "ClassMethod":
    case "ClassProperty":
    case "ClassAccessorProperty":
    case "ObjectMethod":
    case "ObjectProperty":
    case "TSDeclareMethod":
    case "TSMethodSignature":
    case "TSPropertySignature": {
      const key = spell(node.key);
      return node.computed && key ? `[${key}]` : key;
    }
    case "ClassPrivateMethod":
    case "ClassPrivateProperty":
      return spell(node.key);
    case "ExportDefaultDeclaration":
      return nameOf(node.declaration) ? undefined : "default";
    case "AssignmentExpression": {
      const [, exported, owner, member] =
        /^(?:module\.)?exports\.([^.]+)$|^([^.]+)\.prototype\.([^.]+)$/.exec(
          spell(node.left) ?? "",
        ) ?? [];
      return exported ?? (owner && `${owner}.${member}`);
    }
    default:
      return undefined;
  }
}

/** Each name that a node defines, with the code that belongs to that name alone. */
function definedBy(node: Node, exported: boolean): [name: string, code: Node][] {
  if (node.type === "ExportNamedDeclaration") {
    // `export { a }` only passes a name on. `export * as K` and `export { a as b }` make one.
    return node.specifiers
      .filter((each) => each.type !== "ExportSpecifier" || each.local.name !== spell(each.exported))
      .map((each) => [spell(each.exported) ?? "", { ...node, specifiers: [each] }]);
  }
  if (node.type === "TSEnumDeclaration") {
    // A member's value can come from its place among the others.
    let [last, steps]: [Node | null | undefined, number] = [undefined, 0];
    const members = node.members.map((member): [string, Node] => {
      [last, steps] = member.initializer ? [member.initializer, 0] : [last, steps + 1];
      return [`${node.id.name}.${spell(member.id)}`, Object.assign({ last, steps }, member)];
    });
    return [[node.id.name, node], ...members];
  }
  if (node.type !== "VariableDeclaration") {
    const name = nameOf(node);
    return name ? [[name, node]] : [];
  }
  return node.declarations.flatMap((declarator) => {
    const { id, init } = declarator;
    const imports = init?.type === "CallExpression" && spell(init.callee) === "require";
    if (imports && id.type !== "Identifier" && !exported) return [];
    return bindingsOf(id).map((name): [string, Node] => {
      // What `...rest` holds depends on its neighbours. No other binding does.
      const own =
        id.type === "ObjectPattern" &&
        id.properties.find((each) => bindingsOf(each).includes(name));
      const narrowed = own && own.type !== "RestElement" ? { ...id, properties: [own] } : id;
      return [name, { ...node, declarations: [{ ...declarator, id: narrowed }] }];
    });
  });
}

/** Nodes whose insides are local, and so no symbols. */
const OPAQUE =
  /Function|Method$|MethodSignature$|Pattern$|^(StaticBlock|ArrayExpression|Decorator|JSX\w+)$/;

/** The declarations of a TypeScript or JavaScript file, or nothing if it has a syntax error. */
export function readScript(path: string, source: string): Declarations | undefined {
  const program = programOf(path, source);
  if (!program) return undefined;
  const found: Declarations["found"] = [];
  const pending: { node: Node; prefix: string; parent?: Node }[] = [{ node: program, prefix: "" }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, prefix, parent } = next;
    const exported = /^Export(Named|Default)/.exec(parent?.type ?? "") ?? [];
    for (const [name, code] of definedBy(node, exported.length > 0)) {
      const tokens = [...exported.slice(1), ...scriptTokens(code)];
      found.push({ name: prefix + name, tokens, broken: false });
    }
    if (OPAQUE.test(node.type)) continue;
    const scope = node.type === "VariableDeclarator" ? spell(node.id) : nameOf(node);
    const inner = scope ? `${prefix}${scope}.` : prefix;
    for (const child of ("arguments" in node && "callee" in node
      ? [node.callee]
      : childrenOf(node)
    ).toReversed()) {
      pending.push({ node: child, prefix: inner, parent: node });
    }
  }
  return { found, broken: false };
}
