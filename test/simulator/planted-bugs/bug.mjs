export const LINEAGE = "durable-objects/lineage";
export const SOURCE = "durable-objects/source";

/**
 * One edit to the product, and the rule of the checker that must catch it. In `file`, the text
 * `find`, which lies within one function, is replaced by `put`.
 * Only seeds with every feature in `needs` are tried, and `seed` first.
 */
export function bug(rule, name, file, find, put, { needs = [], seed } = {}) {
  return { rule, name, file, find, put, needs, seed };
}
