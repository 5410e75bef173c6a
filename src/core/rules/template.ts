/** What a template can name: `{effect.orderId}`, `{target}` and `{operation}`. */
export interface Act {
  /** Undefined when a validation leaves the effect out. */
  effect: unknown;
  target?: string;
  operation?: string;
}

/** A value to fill in, and the fixed text that follows it. */
interface Blank {
  path: string[];
  after: string;
}

interface Template {
  start: string;
  blanks: Blank[];
}

/** Says what is wrong with a template, or why it cannot be filled. It never quotes a value. */
export interface Flaw {
  flaw: string;
}

const TOKEN = /\{\{|\}\}|\{([^{}]*)\}|[{}]|[^{}]+/g;
const DOUBLED = /^\{\{ *([^{} ]+) *\}\}/;
const PATH = /^\w+(\.[\p{L}\p{N}_$@-]+)*$/u;

/** What a template may name, and how a message lists all of it. */
export interface Names {
  /** The one whose parts it may name too. By default, the effect. */
  tree?: string;
  roots: string[];
  described: string;
}

const RULE_NAMES: Names = {
  roots: ["target", "operation"],
  described: "{effect.PATH}, {target} or {operation}",
};

export function parseTemplate(text: string, names = RULE_NAMES): Template | Flaw {
  const { tree = "effect", roots } = names;
  const isName = (path: string) =>
    (PATH.test(path) && path.split(".")[0] === tree) || roots.includes(path);
  const template: Template = { start: "", blanks: [] };
  for (const { 0: token, 1: path, index } of text.matchAll(TOKEN)) {
    const at = `at character ${index + 1}`;
    const last = template.blanks.at(-1);
    if (token === "{" || token === "}")
      return { flaw: `has a lone ${token} ${at}. Write ${token}${token} for the brace itself` };
    // Other tools write a blank so. Here it would be fixed text, the same for every value.
    const doubled = token === "{{" ? DOUBLED.exec(text.slice(index))?.[1] : undefined;
    if (doubled !== undefined && isName(doubled))
      return { flaw: `has two braces around ${doubled} ${at}. Write {${doubled}}` };
    if (path === undefined) {
      const fixed = token === "{{" || token === "}}" ? token.slice(1) : token;
      if (last) last.after += fixed;
      else template.start += fixed;
    } else if (!isName(path)) {
      return { flaw: `has ${token} ${at}, which is not ${names.described}` };
    } else if (last?.after === "") {
      return {
        flaw: `needs a separator before ${token} ${at}, or two ${tree}s could fill it alike`,
      };
    } else {
      template.blanks.push({ path: path.split("."), after: "" });
    }
  }
  return template;
}

/** What is wrong with a template, with its position. */
export function flawInTemplate(text: string, names = RULE_NAMES): string | undefined {
  const template = parseTemplate(text, names);
  return "flaw" in template ? template.flaw : undefined;
}

/** What a sound template gives when every value is "1". */
export function sampleOf(text: string): string {
  const template = parseTemplate(text);
  return "flaw" in template
    ? ""
    : [template.start, ...template.blanks.map(({ after }) => after)].join("1");
}

const KEPT_TEMPLATES = 1000;
/** Every decision fills in the templates of the rules that it matches. */
const parsed = new Map<string, Template | Flaw>();

/**
 * Fills a template, so that different values never give one text. The number 42 and the text "42"
 * count as one value, since an API would take them for the same order.
 *
 * @example fillTemplate("order:{effect.orderId}", act) // "order:42"
 */
export function fillTemplate(text: string, act: Act): string | Flaw {
  let template = parsed.get(text);
  if (!template) {
    if (parsed.size >= KEPT_TEMPLATES) parsed.clear();
    template = parseTemplate(text);
    parsed.set(text, template);
  }
  return fill(template, act);
}

/** As {@link fillTemplate}, for a template that names the members of `values`. */
export function fillWith(text: string, values: object, names: Names): string | Flaw {
  return fill(parseTemplate(text, names), values);
}

function fill(template: Template | Flaw, values: object): string | Flaw {
  if ("flaw" in template) return template;
  let filled = template.start;
  for (const blank of template.blanks) {
    const value = textOf(valueAt(blank.path, values), blank, blank === template.blanks.at(-1));
    if (typeof value !== "string") {
      const absent = blank.path[0] === "effect" && memberOf(values, "effect") === undefined;
      return { flaw: absent ? "the call has no effect" : `${blank.path.join(".")} ${value.flaw}` };
    }
    filled += value + blank.after;
  }
  return filled;
}

export const valueAt = (path: string[], values: unknown): unknown => path.reduce(memberOf, values);

function memberOf(parent: unknown, name: string): unknown {
  if (typeof parent !== "object" || parent === null) return undefined;
  // This passes over what is inherited, and over an array's length.
  const isMember = Object.prototype.propertyIsEnumerable.call(parent, name);
  return isMember ? Reflect.get(parent, name) : undefined;
}

/** What a target may trim or pass over, so that one id would have two spellings. */
const UNSEEN = /^\s|\s$|[^\S ]|[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]/u;

function textOf(value: unknown, { after }: Blank, isLast: boolean): string | Flaw {
  if (value === undefined || value === null || value === "") return { flaw: "is missing or empty" };
  if (typeof value !== "string" && !Number.isSafeInteger(value))
    return { flaw: "is neither a text nor a whole number" };
  const text = String(value);
  if (typeof value === "string") {
    if (UNSEEN.test(text)) return { flaw: "has white space at an end, or an invisible character" };
    if (text !== text.normalize("NFKC")) return { flaw: "is not in Unicode's normal form NFKC" };
  }
  // Otherwise "a:b" with "c" would fill {effect.x}:{effect.y} just as "a" with "b:c" does.
  if (!isLast && (text + after).indexOf(after) < text.length)
    return { flaw: `holds ${JSON.stringify(after)}, which separates it from the next value` };
  return text;
}
