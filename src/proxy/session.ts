import type { Stillholds } from "#client/stillholds.ts";
import type { Config } from "./config/schema.ts";
import type { Tools } from "./config/tools.ts";
import type { Journal, Memory } from "./reads/memory.ts";
import type { ShadowRecord } from "./report.ts";
import type { Server } from "./server.ts";

/** What the command line gives a proxy. */
export interface ProxyOptions {
  config: Config;
  /** Asked for each write, since a local service may have been started anew. */
  service(): Promise<Stillholds>;
  /** Without one, each target has a lineage named after it. */
  lineage?: string | undefined;
  /** Where a target's reads are kept across restarts, if they are. */
  journal?: ((target: string) => Journal) | undefined;
  /** Turns shadow mode on, and takes what it finds about each write. */
  shadow?: ((record: ShadowRecord) => void) | undefined;
  /** For the person who runs the proxy. */
  log(text: string): void;
}

/** One connection, once the server's tools are known. */
export interface Session extends ProxyOptions {
  server: Server;
  tools: Tools;
  memory: Memory;
  target: string;
  lineage: string;
}
