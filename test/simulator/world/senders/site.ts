export const PAGE_URL = "https://shop.example.com/terms";

const HTML = { "content-type": "text/html" };
const SIGN_IN = "<h1>Sign in</h1><p id=terms>Enter your password.</p>";
const STUB =
  '<meta http-equiv="refresh" content="0; url=/terms/latest"><p id=terms>One moment.</p>';

/**
 * A web site with one watched page. `edition` is what the page says, or null while it is gone, and
 * `trouble` is what keeps a visitor from seeing that. With `stub`, the page only refreshes to another.
 */
export function createSite({ json, stub }) {
  const site = {
    edition: 0,
    trouble: undefined,
    serve({ pathname }, headers) {
      if (site.trouble === "outage") return { status: 503 };
      if (pathname === "/welcome") {
        return json
          ? { headers: { "content-type": "application/json" }, body: '{"terms":"Sign in."}' }
          : { headers: HTML, body: SIGN_IN };
      }
      if (site.trouble === "sign-in")
        return { status: 302, headers: { location: "/welcome?next=terms" } };
      if (stub && pathname === "/terms") return { headers: HTML, body: STUB };
      if (site.edition === null) return { status: 404 };
      const etag = `"${site.edition}"`;
      if (headers.get("if-none-match") === etag) return { status: 304, headers: { etag } };
      return json
        ? {
            headers: { etag, "content-type": "application/json" },
            body: JSON.stringify({ terms: site.edition }),
          }
        : { headers: { etag, ...HTML }, body: `<p id=terms>Edition ${site.edition}</p>` };
    },
  };
  return site;
}
