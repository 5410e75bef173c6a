import type { Node } from "web-tree-sitter";

/** What the outline needs to know of one grammar. */
export interface Syntax {
  grammar: string;
  /** The names that a node defines, if any. */
  names(node: Node): string[];
  /** The name under which a node holds members without defining it, as Rust's `impl` does. */
  scope?(node: Node): string | undefined;
  /** Nodes whose insides are local, and so no symbols. */
  opaque: ReadonlySet<string>;
  /** Parents that belong to the definition inside them. */
  wrappers: ReadonlySet<string>;
  /** Siblings that belong to the definition after them. */
  prefixes: ReadonlySet<string>;
  /** Whether a formatter may add or drop semicolons. */
  looseSemicolons: boolean;
}

const set = (names: string) => new Set(names.split(/\s+/));

/** Reads the `name` field of the listed kinds of node. */
function namedBy(types: string): (node: Node) => string[] {
  const kinds = set(types);
  return (node) =>
    kinds.has(node.type)
      ? node.childrenForFieldName("name").flatMap((name) => (name?.isNamed ? name.text : []))
      : [];
}

const scriptNames = namedBy(`function_declaration generator_function_declaration function_signature
  class_declaration abstract_class_declaration interface_declaration type_alias_declaration
  enum_declaration internal_module method_definition method_signature abstract_method_signature
  public_field_definition variable_declarator`);

const script = (grammar: string): Syntax => ({
  grammar,
  names(node) {
    if (node.type === "export_statement") return node.childForFieldName("value") ? ["default"] : [];
    if (node.type === "pair")
      return [node.childForFieldName("key")?.text.replace(/^["']|["']$/g, "") ?? ""];
    if (node.type !== "assignment_expression") return scriptNames(node);
    const target = node.childForFieldName("left")?.text ?? "";
    const [, exported, owner, member] =
      /^(?:module\.)?exports\.([\w$]+)$|^([\w$]+)\.prototype\.([\w$]+)$/.exec(target) ?? [];
    return exported ? [exported] : owner ? [`${owner}.${member}`] : [];
  },
  opaque: set(`function_declaration generator_function_declaration method_definition arrow_function
    function_expression generator_function class_static_block array arguments`),
  wrappers: set("export_statement ambient_declaration lexical_declaration variable_declaration"),
  prefixes: set("decorator"),
  looseSemicolons: true,
});

const pythonNames = namedBy("function_definition class_definition");
const python: Syntax = {
  grammar: "python",
  names(node) {
    const left = node.type === "assignment" ? node.childForFieldName("left") : null;
    return left?.type === "identifier" ? [left.text] : pythonNames(node);
  },
  opaque: set("function_definition lambda"),
  wrappers: set("decorated_definition"),
  prefixes: new Set(),
  looseSemicolons: true,
};

/** The type that a Go receiver or a Rust `impl` is about, without pointers or parameters. */
const typeName = (node: Node | null | undefined) =>
  node?.descendantsOfType("type_identifier")[0]?.text ?? node?.text;

const goNames = namedBy(
  "function_declaration type_spec type_alias const_spec var_spec method_elem",
);
const go: Syntax = {
  grammar: "go",
  names(node) {
    if (node.type !== "method_declaration") return goNames(node);
    const owner = typeName(node.childForFieldName("receiver"));
    return [`${owner}.${node.childForFieldName("name")?.text}`];
  },
  opaque: set("function_declaration method_declaration func_literal literal_value"),
  // The value of a constant in a group can come from its place in it.
  wrappers: set("const_declaration"),
  prefixes: new Set(),
  looseSemicolons: true,
};

const rust: Syntax = {
  grammar: "rust",
  names: namedBy(`function_item function_signature_item struct_item enum_item union_item trait_item
    type_item const_item static_item mod_item macro_definition`),
  scope: (node) =>
    node.type === "impl_item" ? typeName(node.childForFieldName("type")) : undefined,
  opaque: set("function_item macro_definition token_tree"),
  wrappers: new Set(),
  prefixes: set("attribute_item"),
  looseSemicolons: false,
};

const SYNTAXES: [RegExp, Syntax][] = [
  [/\.[cm]?ts$/, script("typescript")],
  [/\.([cm]?js|[jt]sx)$/, script("tsx")],
  [/\.pyi?$/, python],
  [/\.go$/, go],
  [/\.rs$/, rust],
];

export const SOURCE_EXTENSIONS = "ts mts cts tsx js mjs cjs jsx py pyi go rs".split(" ");

export const isScript = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);

export const syntaxOf = (path: string) => SYNTAXES.find(([pattern]) => pattern.test(path))?.[1];
