import { Refusal } from "#core/problem.ts";
import type { Env } from "#platform/env.ts";

const PREFIX = "/console";

/** The page holds a key and shows other people's text, so it may load and call nothing but its own origin. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  // Checked by ETag on each load, so that an upgrade never meets an old script.
  "cache-control": "no-cache",
};

export function toConsole(): Response {
  return new Response(null, { status: 302, headers: { location: `${PREFIX}/` } });
}

/** One of the console's static files, or undefined if it has none of that name. */
export async function serveConsole(request: Request, env: Env): Promise<Response | undefined> {
  if (!env.ASSETS) {
    throw new Refusal(
      "not_configured",
      "The console's files were not deployed. Keep the [assets] block in wrangler.toml.",
    );
  }
  const url = new URL(request.url);
  const file = url.pathname.slice(`${PREFIX}/`.length) || "index.html";
  if (!/^\w[\w.-]*$/.test(file)) return undefined;
  const known = request.headers.get("if-none-match");
  const asset = await env.ASSETS.fetch(`${url.origin}/${file}`, {
    headers: known ? { "if-none-match": known } : {},
  });
  if (asset.status === 404) return undefined;
  const response = new Response(asset.body, asset);
  for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
  return response;
}
