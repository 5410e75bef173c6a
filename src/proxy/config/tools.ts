// What the server's tools are, by their own hints and by the configuration.
import { quote } from "#core/problem.ts";
import type { Tool } from "./listing.ts";
import type { Config, ReadSettings, WriteSettings } from "./schema.ts";

/** Stands for every resource, where the configuration names a read. */
export const RESOURCES = "resources/read";

/** Here `*` is any text. A path's glob would stop at the slash in a name such as `repo/delete`. */
export function fits(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === name;
  let at = first.length;
  for (const part of middle) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.startsWith(first) && name.slice(at).endsWith(last);
}

/** A tool's own entry, or else that of the first pattern which fits it. */
function entryFor<Settings>(entries: Record<string, Settings> | null | undefined, name: string) {
  const all = Object.entries(entries ?? {});
  return (all.find(([key]) => key === name) ?? all.find(([key]) => fits(key, name)))?.[1];
}

export class Tools {
  readonly #reads: Set<string>;

  constructor(
    readonly listed: Tool[],
    private readonly config: Config,
  ) {
    // Only a whole name overrides a hint, so that no pattern lets a write pass as a read.
    const names = (entries: object | null | undefined, name: string) =>
      Object.hasOwn(entries ?? {}, name);
    const reads = listed.filter(
      ({ name, readOnly }) =>
        names(config.reads, name) || (readOnly && !names(config.writes, name)),
    );
    this.#reads = new Set(reads.map(({ name }) => name));
  }

  has(name: string): boolean {
    return this.listed.some((tool) => tool.name === name);
  }

  isRead(name: string): boolean {
    return this.#reads.has(name);
  }

  /** False for a remembered read whose tool has gone, or has turned into a write. */
  canRepeat(name: string): boolean {
    return name === RESOURCES || this.isRead(name);
  }

  /** True if nothing says which tools read. Every write would then rest on nothing, unnoticed. */
  get unsorted(): boolean {
    return this.#reads.size === 0 && this.listed.length > 0 && !this.config.reads;
  }

  read(name: string): ReadSettings {
    return entryFor(this.config.reads, name) ?? {};
  }

  write(name: string): WriteSettings {
    return entryFor(this.config.writes, name) ?? {};
  }

  /** The names in the configuration that the server does not have. */
  mistakes(): string[] {
    const { config, listed } = this;
    const resources = { name: RESOURCES, readOnly: true, args: ["uri"] };
    const reads = [...listed.filter(({ name }) => this.isRead(name)), resources];
    const writes = listed.filter(({ name }) => !this.isRead(name));
    const found: string[] = [];
    const find = (at: string, pattern: string, among: Tool[]) => {
      const named = among.filter(({ name }) => fits(pattern, name));
      const what =
        this.has(pattern) || pattern.includes("*") ? (among === reads ? "read" : "write") : "tool";
      if (named.length === 0) found.push(`${at}: the server has no ${what} ${quote(pattern)}`);
      return named;
    };
    const findArguments = (at: string, variable: string, tools: Tool[], texts: unknown[]) => {
      const mentions = texts.join(" ").matchAll(new RegExp(`(?<![\\w.])${variable}\\.(\\w+)`, "g"));
      for (const name of new Set(Array.from(mentions, ([, name = ""]) => name))) {
        if (tools.length > 0 && !tools.some(({ args }) => args?.includes(name) ?? true))
          found.push(`${at}: ${tools[0]?.name} has no argument ${quote(name)}`);
      }
    };

    for (const pattern of Object.keys(config.reads ?? {})) find("reads", pattern, reads);
    for (const [pattern, settings] of Object.entries(config.writes ?? {})) {
      const at = `writes.${pattern}`;
      const named = find("writes", pattern, writes);
      const { restsOn = [], touches = [], approval, onceKey, lineage } = settings ?? {};
      findArguments(at, "effect", named, [approval, onceKey, lineage]);
      for (const read of touches) find(`${at}.touches`, read, reads);
      for (const [index, use] of restsOn.entries()) {
        const here = `${at}.restsOn.${index}`;
        const used = find(here, use.read, reads);
        if (used.length > 0 && used.every(({ name }) => this.read(name).ignore))
          found.push(
            `${here}: ${quote(use.read)} is ignored under reads, so nothing can rest on it`,
          );
        const conditions = [use.match, use.items?.where, use.while];
        findArguments(here, "effect", named, conditions);
        findArguments(here, "args", used, conditions);
        for (const [, name = ""] of conditions.join(" ").matchAll(/\bseen\.(\w+)/g))
          find(here, name, reads);
      }
    }
    return found;
  }
}
