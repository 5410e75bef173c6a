import { digest } from "#core/digest.ts";
import type { Json } from "#core/json.ts";
import { URL_LIMITS } from "#core/limits.ts";
import { child, parsePointer } from "#core/pointer.ts";
import type { UrlPorts, UrlSpec } from "#core/schemas/url-pin.ts";
import { Unreadable } from "#core/unreadable.ts";
import { discard, readBody } from "../body.ts";
import { decodePage } from "./charset.ts";
import { valueWithReferences } from "./closure.ts";
import { parseDocument } from "./document.ts";
import { follow } from "./follow.ts";
import { retryAt } from "./retry-after.ts";

/** The digest of what `url_content` watches in a 200 answer and, with `keepValue`, that value. */
export async function readContent(
  spec: UrlSpec,
  page: { response: Response; url: string },
  ports: UrlPorts,
): Promise<{ digest: string; value?: Json }> {
  let budget: number = URL_LIMITS.bodyBytes;
  const decode = async (response: Response) => {
    const bytes = await readBody(response, budget);
    budget -= bytes.length;
    const type = response.headers.get("content-type") ?? "";
    return { text: decodePage(bytes, type), type };
  };
  const { text, type } = await decode(page.response);
  if (spec.pointer === undefined)
    return { digest: digest("url-text", await textOf(spec, text, type)) };

  const steps = parsePointer(spec.pointer);
  const root = { value: await parseDocument(text, type), base: page.url };
  const load = async (address: string) => {
    const trusted = new URL(spec.url).origin;
    const { response, url } = await follow({ url: address, trusted }, ports);
    if (response.status !== 200) {
      await discard(response);
      const message = `a file that a $ref names answered ${response.status}`;
      throw new Unreadable(message, retryAt(response.headers, ports.now()));
    }
    const other = await decode(response);
    return { value: await parseDocument(other.text, other.type), base: url };
  };
  // A kept value is all that its reader sees, so what it refers to is no part of the fact.
  const value = spec.keepValue
    ? steps?.reduce<Json | undefined>(child, root.value)
    : steps && (await valueWithReferences(root, steps, load));
  if (value === undefined) throw new Unreadable(`the pointer ${spec.pointer} finds nothing`);
  // A kept value has the digest that an observation of it would have, so a gate's read of it matches.
  return spec.keepValue
    ? { digest: digest("value", value), value }
    : { digest: digest("url-value", value) };
}

async function textOf({ selector }: UrlSpec, text: string, type: string): Promise<string[]> {
  const html = /html/i.test(type);
  if (selector === undefined && !html) return [text.replace(/\r\n?/g, "\n")];
  const { selectText } = await import("./html-text.ts");
  const texts = selectText(text, selector, !html && /xml/i.test(type));
  if (texts.length === 0) throw new Unreadable(`the selector ${selector} finds nothing`);
  // An empty shell that a script fills in would pass for ever.
  if (texts.every((found) => found === "")) {
    const what = selector === undefined ? "the page has" : `the selector ${selector} finds`;
    throw new Unreadable(`${what} no text: scripts are not run, so watch the data they load`);
  }
  return texts;
}
