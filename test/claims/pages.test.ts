// The same pages are shown to a claim and to a source object, which must judge them alike.
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { evaluatePredicates, pinPredicates } from "#claims/index.ts";
import { readUrl } from "#shared/url-check/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { objectWorld } from "#test/support/objects.ts";
import { startOrigin } from "#test/support/origin.ts";
import { planOn } from "#test/support/plans.ts";
import { repository } from "#test/support/repository.ts";

const html = (body, headers) => ({ headers: { "content-type": "text/html", ...headers }, body });
const redirect = (location, status = 302, headers = {}) => ({
  status,
  headers: { location, ...headers },
});
const [TERMS, CHANGED] = ["30", "14"].map((days) => html(`<h1>Shop</h1><p>${days} days`));
const SIGN_IN = html("<h1>Shop</h1><p>Sign in");

async function site(pages) {
  const origin = await startOrigin(pages);
  onTestFinished(origin.close);
  return origin;
}

const WATCHERS = {
  async claim(spec) {
    const options = { cwd: tempFolder() };
    const pinned = await pinPredicates([spec], options);
    return async () => (await evaluatePredicates([pinned], options))[0].result;
  },
  async source({ type, ...spec }) {
    const world = objectWorld();
    const settings = { kind: "url", predicate: type, ...spec };
    await world.source("terms")("put", settings);
    const plan = await planOn(world, "terms", "content");
    const results = { allowed: "PASS", artifact_stale: "FAIL", dependency_unverified: "UNKNOWN" };
    return async (changes) => {
      if (changes) await world.source("terms")("put", { ...settings, ...changes });
      await world.source("terms")("refresh", {});
      return results[await plan.gate()];
    };
  },
};

/** Watches /terms. The result takes new pages, and gives the verdict on them. */
async function watch(kind, pages, spec = { type: "url_content" }) {
  const origin = await site(pages);
  const check = await WATCHERS[kind]({ ...spec, url: `${origin.url}/terms` });
  return (next, changes) => {
    Object.assign(origin.pages, next);
    return check(changes);
  };
}

describe.for(Object.keys(WATCHERS))("a %s", (kind) => {
  test.for([{ type: "url_etag" }, { type: "url_content", selector: "h1" }])(
    "of %j doubts a redirect to another resource, and passes when the page is back",
    async (spec) => {
      const after = await watch(kind, { "/terms": TERMS, "/gate": SIGN_IN }, spec);
      const stub = html('<meta http-equiv="refresh" content="0;url=/gate">');
      for (const page of [redirect("/gate?next=/terms"), redirect("/missing", 301), stub]) {
        expect(await after({ "/terms": page })).toBe("UNKNOWN");
        expect(await after({ "/terms": TERMS })).toBe("PASS");
      }
    },
  );

  test("follows the redirect that it was pinned through, whatever its signature", async () => {
    let visits = 0;
    const signed = () => redirect(`/file?signature=${visits++}`);
    const after = await watch(kind, { "/terms": signed, "/file": TERMS, "/gate": SIGN_IN });
    expect(await after({ "/file": redirect("/gate") })).toBe("UNKNOWN");
    expect(await after({ "/file": TERMS })).toBe("PASS");
    expect(await after({ "/file": CHANGED })).toBe("FAIL");
  });

  test("follows a meta refresh to the page, and notices a change there", async () => {
    const stub = html("<META content=\"0; URL='new?a=1&amp;b=2'\" HTTP-EQUIV=Refresh>Moved", {
      etag: '"s"',
    });
    const after = await watch(kind, { "/terms": stub, "/new": TERMS }, { type: "url_etag" });
    expect(await after({})).toBe("PASS");
    expect(await after({ "/new": CHANGED })).toBe("FAIL");
  });

  test("reads a page that wants HTML asked for, and a cookie sent back", async () => {
    const fussy =
      (page) =>
      ({ headers }) => {
        if (!headers.accept?.includes("text/html")) return { status: 404 };
        return headers.cookie === "seen=a%20b"
          ? page
          : redirect("/terms", 302, { "set-cookie": "seen=a%20b; Path=/" });
      };
    const after = await watch(kind, { "/terms": fussy(TERMS) });
    expect(await after({})).toBe("PASS");
    expect(await after({ "/terms": fussy(CHANGED) })).toBe("FAIL");
  });

  test("asks by a date in GMT, however the server wrote it", async () => {
    const page = html("30 days", { "last-modified": "Mon, 05 Jan 2015 10:00:00 -0000" });
    const after = await watch(kind, { "/terms": page }, { type: "url_last_modified" });
    const strict = ({ headers }) => ({
      status: headers["if-modified-since"] === "Mon, 05 Jan 2015 10:00:00 GMT" ? 304 : 400,
    });
    expect(await after({ "/terms": strict })).toBe("PASS");
  });
});

test("a source whose new header is turned away doubts the sign-in page", async () => {
  const guarded = ({ headers }) => (headers.authorization ? redirect("/gate") : TERMS);
  const after = await watch("source", { "/terms": guarded, "/gate": SIGN_IN });
  expect(await after({}, { headers: { authorization: "wrong" } })).toBe("UNKNOWN");
  expect(await after({}, { headers: {} })).toBe("PASS");
});

test("url_exists doubts another resource, and a sign-in page cannot be pinned", async () => {
  const after = await watch("claim", { "/terms": TERMS, "/gate": SIGN_IN }, { type: "url_exists" });
  expect(await after({ "/terms": redirect("/gate") })).toBe("UNKNOWN");
  expect(await after({ "/terms": CHANGED })).toBe("PASS");
  const walled = watch("claim", { "/terms": redirect("/users/sign_in"), "*": SIGN_IN });
  await expect(walled).rejects.toThrow("looks like a sign-in page");
});

/** The addresses that one reading asks for, each with the cookie that it was sent. */
async function hopsThrough(pages) {
  const hops = [];
  const fetch = async (url, { headers }) => {
    hops.push([url, headers.get("cookie")].join(" ").trim());
    const { body, ...init } = pages[url] ?? TERMS;
    return new Response(body, init);
  };
  const ports = { fetch, now: () => 0, signal: new AbortController().signal };
  await readUrl({ type: "url_etag", url: "https://a.shop.example/" }, undefined, ports);
  return hops.slice(1);
}

test.for([
  [html('<meta http-equiv="refresh" content="900;url=/out">Terms'), []],
  [html('<meta http-equiv="refresh" content="5">Terms'), []],
  [html('<meta http-equiv="refresh" content="5;url=/#top">Terms'), []],
  [html('<!-- <meta http-equiv="refresh" content="0;url=/b"> -->Terms'), []],
  [html('<noscript><meta http-equiv="refresh" content="0;url=/b"></noscript>Terms'), []],
  [
    html(
      '<noscript><meta http-equiv=refresh content="0;url=/b"></noscript><script>location="/b"</script>',
    ),
    ["/b"],
  ],
  [html('<base href="/docs/"><meta http-equiv="refresh" content="2,b">'), ["/docs/b"]],
  [html("Moved", { refresh: "0; url=/b" }), ["/b"]],
])("only a stub is followed (case %#)", async ([page, paths]) => {
  const hops = await hopsThrough({ "https://a.shop.example/": page });
  expect(hops).toEqual(paths.map((path) => `https://a.shop.example${path}`));
});

test("a cookie goes only to the hosts that it is for", async () => {
  const cookies = ["own=1", "wide=2; Domain=shop.example", "foreign=3; Domain=other.example"];
  const headers = [
    ["location", "https://b.shop.example/"],
    ...cookies.map((each) => ["set-cookie", each]),
  ];
  const hops = await hopsThrough({
    "https://a.shop.example/": { status: 302, headers },
    "https://b.shop.example/": redirect("https://other.example/"),
  });
  expect(hops).toEqual(["https://b.shop.example/ wide=2", "https://other.example/"]);
});

test("the command line honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY", async () => {
  const origin = await site({ "/terms": TERMS });
  const { host } = new URL(origin.url);
  const asked = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url);
    response.end("From the proxy");
  }).listen(0, "127.0.0.1");
  proxy.on("connect", (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const address = `127.0.0.1:${proxy.address().port}`;
  const unset = {
    http_proxy: undefined,
    https_proxy: undefined,
    no_proxy: undefined,
    NO_PROXY: "",
  };
  async function askedWith(url, env) {
    asked.length = 0;
    await repository({ a: "" }).cli(["add", "t", "--while", "url_exists", "--url", url], {
      env: { ...unset, ...env },
    });
    return [...new Set(asked)];
  }
  const url = `${origin.url}/terms`;
  expect(await askedWith(url, { HTTP_PROXY: address })).toEqual([url]);
  expect(await askedWith(`https://${host}/`, { HTTPS_PROXY: `http://${address}` })).toEqual([
    `CONNECT ${host}`,
  ]);
  expect(origin.requests).toEqual([]);
  expect(await askedWith(url, { HTTP_PROXY: address, NO_PROXY: "a.example,127.0.0.1" })).toEqual(
    [],
  );
  expect(origin.requests).not.toEqual([]);
});
