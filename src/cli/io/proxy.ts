import { once } from "#claims/memo.ts";
import { Unreadable } from "#core/unreadable.ts";

/** As curl does, this prefers the name in small letters, and takes an address with no scheme. */
function proxyFor(scheme: "http" | "https"): string | undefined {
  const name = `${scheme}_proxy`;
  const address = (process.env[name] ?? process.env[name.toUpperCase()])?.trim();
  if (!address) return undefined;
  const url = address.includes("://") ? address : `http://${address}`;
  if (URL.canParse(url)) return url;
  throw new Unreadable(`${name.toUpperCase()} is not an address such as http://proxy.example:3128`);
}

const dispatcher = once(async () => {
  const [httpProxy = "", httpsProxy = ""] = [proxyFor("http"), proxyFor("https")];
  if (!httpProxy && !httpsProxy) return undefined;
  const { EnvHttpProxyAgent } = await import("undici");
  // Many proxies refuse to tunnel to port 80, so plain HTTP is handed to them as it is.
  return new EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false });
});

/** A `fetch` that honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, which Node's own ignores. */
export const proxiedFetch: typeof fetch = async (input, init) =>
  fetch(input, Object.assign({ dispatcher: await dispatcher() }, init));
