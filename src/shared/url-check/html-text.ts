import { compile, selectAll } from "css-select";
import { DomHandler, DomUtils, ElementType, Parser } from "htmlparser2";
import { URL_LIMITS } from "#core/limits.ts";
import { Unreadable } from "#core/unreadable.ts";

type HtmlNode = DomHandler["dom"][number];
type Tag = Extract<HtmlNode, { attribs: unknown }>;
type Spend = (steps: number) => void;

const UNSEEN = new Set(["script", "style", "template"]);
/** Any other element separates words, so that the cells 1 and 23 differ from 12 and 3. */
const INLINE = new Set(
  "a abbr b bdi bdo cite code data dfn em font i kbd mark q samp small span strong time u var wbr".split(
    " ",
  ),
);
const BREAK = " ";

/** Says what is wrong with a CSS selector, if anything. */
export function selectorProblem(selector: string): string | undefined {
  try {
    compile(selector);
    return selector.trim() ? undefined : "it is empty";
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}

/**
 * The text of each element that a selector matches, or of the whole page. Markup, scripts,
 * comments and the amount of white space outside `pre` make no difference.
 */
export function selectText(html: string, selector: string | undefined, xml: boolean): string[] {
  if (html.length > URL_LIMITS.markupChars) {
    throw new Unreadable(`the page is longer than ${URL_LIMITS.markupChars} characters`);
  }
  const handler = new ShallowHandler(undefined, { xmlMode: xml });
  handler.mostLevels = URL_LIMITS.htmlSteps / html.split("<").length;
  new Parser(handler, { xmlMode: xml }).end(html.replace(/\r\n?/g, "\n"));
  const { children } = handler.root;
  if (selector === undefined) return [textOf(children, false, () => {})];
  let steps = 0;
  const spend = (count: number) => {
    steps += count;
    if (steps > URL_LIMITS.selectorSteps) {
      throw new Unreadable("the selector takes too long on this page: choose a simpler one");
    }
  };
  const options = { xmlMode: xml, adapter: metered(spend) };
  return selectAll<HtmlNode, Tag>(selector, children, options).map((node) =>
    textOf(node.children, node.name === "pre" || insidePre(node, spend), spend),
  );
}

class ShallowHandler extends DomHandler {
  mostLevels = 0;

  override onopentag(name: string, attributes: Record<string, string>): void {
    super.onopentag(name, attributes);
    if (this.tagStack.length <= this.mostLevels) return;
    throw new Unreadable("the page nests its elements too deeply for its size");
  }
}

/** Selectors backtrack as patterns do, and every step of theirs asks whether a node is a tag. */
function metered(spend: Spend) {
  return {
    ...DomUtils,
    isTag(node: HtmlNode): node is Tag {
      spend(1);
      return "attribs" in node;
    },
  };
}

function insidePre(node: HtmlNode, spend: Spend): boolean {
  for (let above = node.parent; above; above = above.parent) {
    spend(1);
    if ("attribs" in above && above.name === "pre") return true;
  }
  return false;
}

/** Walks with a stack of its own, since unclosed tags can nest deeper than calls may. */
function textOf(nodes: HtmlNode[], pre: boolean, spend: Spend): string {
  const parts: string[] = [];
  const stack: ({ node: HtmlNode; pre: boolean } | typeof BREAK)[] = [];
  const enter = (children: HtmlNode[], pre: boolean) => {
    spend(children.length);
    for (const node of children.toReversed()) stack.push({ node, pre });
  };
  enter(nodes, pre);
  for (let next = stack.pop(); next; next = stack.pop()) {
    if (next === BREAK) {
      parts.push(BREAK);
    } else if (next.node.type === ElementType.Text) {
      const { data } = next.node;
      spend(data.length);
      parts.push(next.pre ? data.replace(/\s/g, encodeURIComponent) : data);
    } else if ("children" in next.node) {
      const name = "attribs" in next.node ? next.node.name : "span";
      if (UNSEEN.has(name)) continue;
      if (!INLINE.has(name)) {
        parts.push(BREAK);
        stack.push(BREAK);
      }
      enter(next.node.children, next.pre || name === "pre");
    }
  }
  return parts.join("").replace(/\s+/g, " ").trim().normalize();
}
