import type { Packet, RequestId } from "./packet.ts";

/** One side of the proxy: the host, or the server. */
export interface Link {
  /** Never throws. A request that cannot be sent is reported as `lost`. */
  send(packet: Packet): void;
  close(): Promise<void>;
}

export interface LinkEvents {
  receive(packet: Packet): void;
  /** A line that is no message, such as a log line on standard output. */
  noise(line: string): void;
  /** This request will get no answer. */
  lost(id: RequestId, why: string): void;
  closed(why: string): void;
}

export type OpenLink = (events: LinkEvents) => Link;
