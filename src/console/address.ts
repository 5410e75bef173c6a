import { useEffect, useState } from "preact/hooks";
import type { FactRef, RevisionRef } from "#client/index.ts";

/** Where the user is. It lives in the fragment, so every view has a link and no name reaches a log. */
export interface Address {
  parts: string[];
  query: URLSearchParams;
}

type Query = Record<string, string | number | undefined>;

function href(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  const path = parts.map(encodeURIComponent).join("/");
  return given.length > 0 ? `#/${path}?${new URLSearchParams(given)}` : `#/${path}`;
}

export const to = {
  lineages: (query?: Query) => href([], query),
  lineage: (name: string, tab?: string, query?: Query) =>
    href(tab ? ["lineages", name, tab] : ["lineages", name], query),
  artifact: (lineage: string, { id, revision }: Pick<RevisionRef, "id"> & Partial<RevisionRef>) =>
    href(["lineages", lineage], { artifact: id, revision }),
  fact: (lineage: string, { source, key }: FactRef) =>
    href(["lineages", lineage], { fact: key, source }),
  approvals: (state?: string) => href(["approvals"], { state }),
  approval: (lineage: string, id: string) => href(["approvals", lineage, id]),
  sources: () => href(["sources"]),
  source: (name: string) => href(["sources", name]),
  doctor: () => href(["doctor"]),
  explain: (find?: string) => href(["explain"], { find }),
};

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function currentAddress(): Address {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { parts: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query) };
}

/** Changes the address of this view, without adding a step for Back or drawing it again. */
export function amendAddress(changes: Query): void {
  const { parts, query } = currentAddress();
  history.replaceState(null, "", href(parts, { ...Object.fromEntries(query), ...changes }));
}

export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useEffect(() => {
    const follow = () => setAddress(currentAddress());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return address;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Stillholds`;
  }, [title]);
}
