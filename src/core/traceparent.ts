/** A later version may add fields. A comma means that the header came twice. */
const TRACEPARENT = /^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-[^,]*)?$/;
const SAMPLED = 1;

/**
 * A W3C `traceparent` header in the form of version 00, or undefined if it must be ignored.
 *
 * @example parseTraceparent("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
 */
export function parseTraceparent(header: string | null): string | undefined {
  const [whole, version, traceId = "", parentId = "", flags = "", more] =
    TRACEPARENT.exec(header ?? "") ?? [];
  if (!whole || version === "ff" || /^0+$/.test(traceId) || /^0+$/.test(parentId)) return undefined;
  if (version === "00") return more === undefined ? whole : undefined;
  return `00-${traceId}-${parentId}-0${Number.parseInt(flags, 16) & SAMPLED}`;
}
