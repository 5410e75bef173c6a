import { compile, selectAll } from "css-select";
import { ElementType, parseDocument } from "htmlparser2";
import { URL_LIMITS } from "./limits.ts";
import { Unreadable } from "./spec.ts";

type HtmlNode = ReturnType<typeof parseDocument>["children"][number];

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
  const { children } = parseDocument(html.replace(/\r\n?/g, "\n"), { xmlMode: xml });
  if (selector === undefined) return [textOf(children, false)];
  return selectAll<HtmlNode, HtmlNode>(selector, children, { xmlMode: xml }).map((node) =>
    "attribs" in node ? textOf(node.children, node.name === "pre" || insidePre(node)) : "",
  );
}

function insidePre(node: HtmlNode): boolean {
  for (let above = node.parent; above; above = above.parent) {
    if ("attribs" in above && above.name === "pre") return true;
  }
  return false;
}

/** Walks with a stack of its own, since unclosed tags can nest deeper than calls may. */
function textOf(nodes: HtmlNode[], pre: boolean): string {
  const parts: string[] = [];
  const stack: ({ node: HtmlNode; pre: boolean } | typeof BREAK)[] = [];
  const enter = (children: HtmlNode[], pre: boolean) => {
    for (const node of children.toReversed()) stack.push({ node, pre });
  };
  enter(nodes, pre);
  for (let next = stack.pop(); next; next = stack.pop()) {
    if (next === BREAK) {
      parts.push(BREAK);
    } else if (next.node.type === ElementType.Text) {
      const { data } = next.node;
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
