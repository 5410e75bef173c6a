import ipaddr from "ipaddr.js";

/** Suffixes that are reserved for, or commonly resolve inside, a private network. */
const PRIVATE_NAME =
  /(^|\.)(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|svc)$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/**
 * Says why a request to this address is refused, or nothing if it may go. Without `allowPrivate`
 * only public HTTPS addresses pass. Credentials in the address and other schemes never do. Names
 * are judged as written: what they resolve to is for the network layer to refuse.
 *
 * @example refuseUrl("https://10.0.0.8/", { allowPrivate: false }) // "10.0.0.8 is not a public…"
 */
export function refuseUrl(address: string, options: { allowPrivate: boolean }): string | undefined {
  if (!URL.canParse(address)) return "it is not an absolute URL, such as https://example.com/terms";
  // Parsing turns every spelling of an address, such as 0x7f.1, into the usual one.
  const { protocol, username, password, hostname } = new URL(address);
  if (protocol !== "https:" && protocol !== "http:") return "only HTTP and HTTPS can be called";
  if (username || password) return "it holds a user name or password: send those in a header";
  if (options.allowPrivate) return undefined;
  if (!isPublicHost(hostname)) return `${hostname} is not a public address`;
  return protocol === "https:" ? undefined : "it is plain HTTP: use HTTPS";
}

function isPublicHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.+$/g, "");
  if (!ipaddr.isValid(host)) return host.includes(".") && !PRIVATE_NAME.test(host);
  const address = ipaddr.parse(host);
  if (address.kind() === "ipv6" && !address.match(GLOBAL_IPV6)) return false;
  return address.range() === "unicast";
}
