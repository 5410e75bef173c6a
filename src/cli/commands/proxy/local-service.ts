// With no STILLHOLDS_URL, a user's proxies share one service. It is a process of its own, so that it
// outlives the proxy that started it. Each proxy holds a connection to it, and it ends after the last.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { writeAtomically } from "#claims/store/write-file.ts";
import { Stillholds } from "#client/stillholds.ts";
import { openDataFolder, storedAdminKey } from "../serve/data-folder.ts";
import { proxyFolder } from "./files.ts";

const LOOPBACK = "127.0.0.1";
const START_MS = 40_000;
const POLL_MS = 100;
const GREETING_MS = 3000;
/** A host that restarts its proxy finds the service still there. */
const LINGER_MS = 1000;

/** `greeting` is what the service says first on `joinPort`, which shows that the port is still its own. */
const addressSchema = z.object({
  url: z.string(),
  key: z.string(),
  joinPort: z.int(),
  greeting: z.string(),
});
type Address = z.infer<typeof addressSchema>;

const addressPath = () => join(proxyFolder("service"), "address.json");

function lastAddress(): Address | undefined {
  return existsSync(addressPath())
    ? addressSchema.parse(JSON.parse(readFileSync(addressPath(), "utf8")))
    : undefined;
}

/** Joins the service, starting it if need be, and does so again if it is lost. */
export function localService(log: (text: string) => void): () => Promise<Stillholds> {
  let joined: Promise<Stillholds> | undefined;
  const forget = () => {
    joined = undefined;
  };
  const service = () => {
    joined ??= startOrJoin().then(
      ({ address: { url, key }, socket }) => {
        socket.once("close", forget);
        const adminKey = join(proxyFolder("service"), "admin-key");
        log(`The console is at ${url}/console/ and its key is in ${adminKey}`);
        return new Stillholds({ url, key });
      },
      (error: unknown) => {
        forget();
        throw error;
      },
    );
    return joined;
  };
  service().catch((error: Error) =>
    log(`${error.message} Until it runs, no write can be checked.`),
  );
  return service;
}

async function startOrJoin(): Promise<{ address: Address; socket: Socket }> {
  const end = performance.now() + START_MS;
  let starting = false;
  let failure = "";
  while (performance.now() < end) {
    const address = lastAddress();
    const socket = address && (await greetedBy(address));
    if (address && socket) return { address, socket };
    // A service that another proxy is starting, or that is just ending, holds the folder for a moment.
    if (failure && !/Another stillholds/.test(failure)) break;
    if (!starting) {
      starting = true;
      void start().then(async (said) => {
        failure = said;
        await sleep(5 * POLL_MS);
        starting = false;
      });
    }
    await sleep(POLL_MS);
  }
  throw new Error(
    `The local service did not start. ${failure.replace(/^stillholds: /, "")}`.trim(),
  );
}

/** Resolves to what the service wrote on standard error, if it ends. */
async function start(): Promise<string> {
  const [node = "", script = ""] = process.argv;
  const child = spawn(node, [script, "proxy", "service"], {
    cwd: proxyFolder("service"),
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  child.on("error", () => {}).unref();
  return (await text(child.stderr)).trim();
}

async function greetedBy({ joinPort, greeting }: Address): Promise<Socket | undefined> {
  const socket = connect(joinPort, LOOPBACK)
    .setEncoding("utf8")
    .on("error", () => {});
  const gone = new AbortController();
  socket.once("close", () => gone.abort()).setTimeout(GREETING_MS, () => socket.destroy());
  const [said] = await once(socket, "data", { signal: gone.signal }).catch(() => []);
  if (said === greeting) return socket.setTimeout(0).resume();
  socket.destroy();
  return undefined;
}

/** The service's own process. */
export async function hostLocalService(): Promise<void> {
  // The proxy that reads this may have left.
  process.stderr.on("error", () => {});
  const { startService, untilStopped } = await import("../serve/service.ts");
  const data = openDataFolder(proxyFolder("service"));
  const adminKey = storedAdminKey(data).key;
  const last = lastAddress();
  const options = {
    data,
    adminKey,
    allowPrivateUrls: false,
    cronEveryMs: 60_000,
    provenance: undefined,
  };
  // The last port is tried first, so that a link to an approval still works.
  const service = await startService({
    ...options,
    port: last ? Number(new URL(last.url).port) : 0,
  }).catch((error: Error) =>
    /^Port /.test(error.message) ? startService({ ...options, port: 0 }) : Promise.reject(error),
  );
  const stopped = untilStopped(service);
  const greeting = randomUUID();
  const proxies = new Set<Socket>();
  let timer: NodeJS.Timeout | undefined;
  const door = createServer((socket) => {
    clearTimeout(timer);
    proxies.add(socket);
    socket
      .on("error", () => {})
      .on("close", () => {
        proxies.delete(socket);
        if (proxies.size === 0) timer = setTimeout(() => door.close(), LINGER_MS);
      });
    socket.resume().write(greeting);
  });
  try {
    await once(door.listen(0, LOOPBACK), "listening");
    const listening = door.address();
    const joinPort = typeof listening === "object" && listening ? listening.port : 0;
    const key = last?.key ?? (await agentKey(new Stillholds({ url: service.url, key: adminKey })));
    writeAtomically([
      [addressPath(), JSON.stringify({ url: service.url, key, joinPort, greeting })],
    ]);
    timer = setTimeout(() => door.close(), GREETING_MS + LINGER_MS);
    await Promise.race([stopped, once(door, "close")]);
  } finally {
    door.close();
    for (const socket of proxies) socket.destroy();
    await service.stop();
  }
}

/** The proxies do not use the admin's key, which must stay free to approve what they ask for. */
async function agentKey(admin: Stillholds): Promise<string> {
  const { key } = await admin.keys.create({
    name: "proxy",
    scopes: ["read", "observe", "publish", "gate"],
  });
  return key;
}
