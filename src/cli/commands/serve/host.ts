import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { BlockList, createServer, isIP, isIPv6 } from "node:net";
import { rootCertificates } from "node:tls";
import { InvalidArgumentError } from "commander";
import { UsageError } from "../../io/errors.ts";

export const DEFAULT_HOST = "127.0.0.1";
/** A key that `serve` makes has 48 hexadecimal digits. */
const SHORT_KEY_CHARS = 24;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** An address to listen on. A name could stand for several, so only `localhost` is taken. */
export function parseHost(text: string): string {
  const host = text === "localhost" ? DEFAULT_HOST : text.replace(/^\[(.*:.*)\]$/, "$1");
  if (isIP(host) && !host.includes("%")) return host;
  throw new InvalidArgumentError(
    "Write an IP address with no port, such as 127.0.0.1 or ::1, or 0.0.0.0 or :: for all of this machine's.",
  );
}

/** workerd would report an address that it cannot listen on with a stack trace. */
export async function requireOwnAddress(host: string): Promise<void> {
  const server = createServer().listen(0, host);
  try {
    await once(server, "listening");
  } catch {
    throw new UsageError(`This machine has no address ${host}. Pass another --host.`);
  } finally {
    server.close();
  }
}

function isAmong(host: string, ipv4: [string, number], ipv6: string): boolean {
  const list = new BlockList();
  list.addSubnet(...ipv4);
  list.addAddress(ipv6, "ipv6");
  return list.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

/** What the operator should know of a service that other machines can reach. */
export function exposureWarnings(host: string, adminKey: string, isLimited: boolean): string[] {
  if (isAmong(host, ["127.0.0.0", 8], "::1")) return [];
  const where = isAmong(host, ["0.0.0.0", 32], "::") ? "every address of this machine" : host;
  return [
    `other machines can reach it on ${where}, over plain HTTP, which shows keys to the network. Put a TLS proxy before it.`,
    adminKey.length < SHORT_KEY_CHARS &&
      "the admin key is short enough to guess. Unset STILLHOLDS_ADMIN_KEY to have one made.",
    !isLimited && "there is no rate limit. Pass --requests-per-minute 12000.",
  ].filter((warning) => warning !== false);
}

/**
 * A network of public addresses only. The outbound guard judges an address as it is written, and
 * this also refuses a public name that resolves to a private one, as Cloudflare's network does.
 */
export function publicNetwork() {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  const added = extra && existsSync(extra) ? readFileSync(extra, "utf8").match(CERTIFICATE) : null;
  // workerd finds the system's authorities by itself, except on Windows.
  const system = process.platform === "win32" ? rootCertificates : [];
  const trustedCertificates = [...system, ...(added ?? [])];
  return { allow: ["public"], tlsOptions: { trustBrowserCas: true, trustedCertificates } };
}
