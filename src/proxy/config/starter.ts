import type { Tool } from "./listing.ts";

const SOUNDS_LIKE_A_READ = /^(get|list|read|search|find|fetch|show|describe|lookup|query|view)/i;
const SOUNDS_LIKE_A_LISTING = /^(list|search|find)/i;
const SUGGESTED_READS = 3;

/** A server's text is put in quotes unless it is plain, so that it cannot add lines of its own. */
const scalar = (text: string) => (/^[a-z][\w-]*$/i.test(text) ? text : JSON.stringify(text));

/** A configuration that changes nothing yet, with what might be added in comments. */
export function starterFor(tools: Tool[]): string {
  const marked = tools.filter((tool) => tool.readOnly);
  const reads =
    marked.length > 0 ? marked : tools.filter(({ name }) => SOUNDS_LIKE_A_READ.test(name));
  const writes = tools.filter((tool) => !reads.includes(tool));
  const readLines = ["reads:", ...reads.flatMap(linesOfRead)];
  return [
    "# yaml-language-server: $schema=node_modules/stillholds/docs/proxy.schema.json",
    "# For stillholds proxy --config. See docs/proxy.md in the stillholds package.",
    "",
    ...(marked.length > 0
      ? ["# The server marks these as reads.", ...readLines]
      : [
          "# The server marks no tool as a read, so no write is forwarded until you name them here.",
          "# These are guesses from the names. A read is repeated, so list nothing that has an effect.",
          "# If no tool reads, write `reads: {}`.",
          ...readLines.map((line) => `# ${line}`),
        ]),
    "",
    "# A write rests on every read before it, whole, until you give it `restsOn`.",
    "writes:",
    ...writes.flatMap((write) => linesOfWrite(write, reads)),
    "",
  ].join("\n");
}

function linesOfRead({ name }: Tool): string[] {
  const hint = SOUNDS_LIKE_A_LISTING.test(name)
    ? "ignore: true  # if no write should rest on this listing"
    : "except: [/updatedAt]  # parts that change all the time and do not matter";
  return [`  ${scalar(name)}:`, `    # ${hint}`];
}

function linesOfWrite(write: Tool, reads: Tool[]): string[] {
  const own = (write.args ?? []).filter((name) => /^[a-z_]\w*$/i.test(name));
  const uses = reads
    .map((read) => ({ read, shared: own.filter((name) => read.args?.includes(name)) }))
    .filter(({ shared }) => shared.length > 0)
    .sort((one, other) => other.shared.length - one.shared.length)
    .slice(0, SUGGESTED_READS)
    .flatMap(({ read, shared }) => [
      `  - read: ${scalar(read.name)}`,
      `    match: ${shared.map((name) => `args.${name} == effect.${name}`).join(" && ")}`,
    ]);
  const hints = [
    ...(uses.length > 0 ? ["restsOn:", ...uses] : []),
    "approval: true",
    ...(own[0] ? [`onceKey: ${JSON.stringify(`${write.name}:{effect.${own[0]}}`)}`] : []),
  ];
  return [`  ${scalar(write.name)}:`, ...hints.map((line) => `    # ${line}`)];
}
