import { commandLink } from "#proxy/links/command.ts";
import type { OpenLink } from "#proxy/links/link.ts";
import { urlLink } from "#proxy/links/url.ts";
import { UsageError } from "../../io/errors.ts";
import type { ServerOptions } from "./options.ts";

/** The MCP server that the command line names. */
export function serverLink(
  [command, ...args]: string[],
  { url, header = [] }: ServerOptions,
): OpenLink {
  if (command !== undefined && url === undefined && header.length === 0)
    return commandLink(command, args);
  if (command !== undefined || url === undefined)
    throw new UsageError(
      "Name the MCP server in one way: -- COMMAND [ARG...], or --url URL with any --header.",
    );
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new UsageError("--url must be an http or https URL.");
  return urlLink(new URL(url), Object.fromEntries(header.map(headerOf)));
}

/** A secret can come from the environment, because arguments show in the list of processes. */
function headerOf(text: string): [name: string, value: string] {
  const [, name, written] = /^([\w-]+):\s*(.*)$/s.exec(text) ?? [];
  if (!name || !written) throw new UsageError("Write each --header as 'Name: value'.");
  const value = written.replace(/\$\{(\w+)\}|\$([A-Za-z_]\w*)/g, (_, braced, bare) => {
    const found = process.env[braced ?? bare]?.trim();
    if (found) return found;
    throw new UsageError(`The header ${name} names a variable that is not set.`);
  });
  if (/^[ -~]+$/.test(value)) return [name, value];
  throw new UsageError(`The header ${name} needs a value of printable ASCII, on one line.`);
}
