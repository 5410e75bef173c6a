import type { Json } from "#core/json.ts";
import { URL_LIMITS } from "#core/limits.ts";
import { child, parsePointer } from "#core/pointer.ts";
import { Unreadable } from "#core/unreadable.ts";
import { inherited, mappedSchemas } from "./openapi.ts";

/** A value and the address of the document it is in, which its references are relative to. */
interface Placed {
  value: Json;
  base: string;
}

/** Fetches another document. The address in the answer is the one that redirects led to. */
export type LoadDocument = (url: string) => Promise<Placed>;

/**
 * The value at a pointer together with all that it refers to, however indirectly and in whichever
 * file. Nothing if the pointer finds nothing.
 */
export async function valueWithReferences(
  root: Placed,
  steps: string[],
  load: LoadDocument,
): Promise<Json | undefined> {
  const documents = new Map([[withoutFragment(root.base), root]]);

  async function resolve(address: string, hops: number): Promise<Placed | undefined> {
    const file = withoutFragment(address);
    if (!documents.has(file) && documents.size > URL_LIMITS.documents) {
      throw new Unreadable(`the references lead to more than ${URL_LIMITS.documents} other files`);
    }
    const document = documents.get(file) ?? (await load(file));
    documents.set(file, document);
    // A named anchor could be anywhere in its document, so all of it counts.
    return (await walk(document, parsePointer(new URL(address).hash) ?? [], hops))?.at(-1);
  }

  async function walk(from: Placed, path: string[], hops: number): Promise<Placed[] | undefined> {
    const trail = [from];
    let at = from;
    for (const step of path) {
      while (child(at.value, step) === undefined) {
        const reference = child(at.value, "$ref");
        if (typeof reference !== "string") return undefined;
        if (++hops > URL_LIMITS.referenceHops) throw new Unreadable("the references form a loop");
        const target = await resolve(absolute(reference, at.base), hops);
        if (!target) return undefined;
        at = target;
        trail[trail.length - 1] = at;
      }
      at = { value: child(at.value, step) ?? null, base: at.base };
      trail.push(at);
    }
    return trail;
  }

  const trail = await walk(root, steps, 0);
  const found = trail?.at(-1);
  if (!trail || !found) return undefined;
  const context = inherited(
    steps,
    trail.map(({ value }) => value),
  );
  const { parameters = null, ...defaults } = context;
  const pending = [
    found,
    { value: parameters, base: trail[2]?.base ?? root.base },
    { value: defaults, base: root.base },
  ];
  // Listed in the order met, without addresses, which may hold a token that differs every time.
  const referred: Json[] = [];
  const seen = new Set<string>();
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const reference of referencesIn(next.value).sort()) {
      const address = absolute(reference, next.base);
      if (seen.has(address)) continue;
      seen.add(address);
      const target = await resolve(address, 0);
      referred.push(target ? [reference, target.value] : [reference]);
      if (target) pending.push(target);
    }
  }
  return { value: found.value, context, referred };
}

function referencesIn(root: Json): string[] {
  const references: string[] = [];
  const pending = [root];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (typeof value !== "object" || value === null) continue;
    for (const reference of [child(value, "$ref"), child(value, "$dynamicRef")]) {
      if (typeof reference === "string") references.push(reference);
    }
    references.push(...mappedSchemas(value));
    for (const item of Object.values(value)) pending.push(item);
  }
  return references;
}

function absolute(reference: string, base: string): string {
  if (URL.canParse(reference, base)) return new URL(reference, base).href;
  throw new Unreadable("a $ref is not a URL");
}

const withoutFragment = (address: string) => new URL(address).href.replace(/#.*$/s, "");
