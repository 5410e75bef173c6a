import type { Readable, Writable } from "node:stream";
import { PROXY_LIMITS } from "#core/limits.ts";
import type { Link, LinkEvents } from "./link.ts";
import { type Packet, packetOf } from "./packet.ts";

/** MCP's stdio transport: a message on each line. The SDK's own would round long numbers. */
export function streamLink(input: Readable, output: Writable, events: LinkEvents): Link {
  let rest = "";
  const take = (line: string) => {
    let packet: Packet;
    try {
      packet = packetOf(line);
    } catch {
      return events.noise(line);
    }
    events.receive(packet);
  };
  input.setEncoding("utf8").on("data", (chunk: string) => {
    const [first = "", ...others] = chunk.split("\n");
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) take(line.trim());
    if (rest.length <= PROXY_LIMITS.messageChars) return;
    events.closed(`sent a message longer than ${PROXY_LIMITS.messageChars} characters`);
    input.destroy();
  });
  for (const ending of ["end", "error"]) input.on(ending, () => events.closed("has ended"));
  output.on("error", () => events.closed("has ended"));
  return {
    send: ({ text }) => void (output.writable && output.write(`${text}\n`)),
    close: async () => void input.destroy(),
  };
}
