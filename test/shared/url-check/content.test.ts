import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { checkUrl, pinUrl, specProblem } from "#shared/url-check/index.ts";

const url = "https://docs.example/api/main";

/** `files` is one body, or bodies by path. A body may be `[bytes, contentType]`. */
function serving(files, type) {
  const byPath = files.constructor === Object ? files : { "/api/main": files };
  const fetch = async (address) => {
    const file = byPath[new URL(address).pathname];
    if (file === undefined) return new Response(null, { status: 404 });
    const [body, contentType] = Array.isArray(file) ? file : [file, type];
    return new Response(body, { headers: { "content-type": contentType } });
  };
  return { fetch, now: () => 0, signal: new AbortController().signal };
}

async function compare(part, before, after, type = "text/html") {
  const spec = { type: "url_content", url, ...part };
  const pinned = await pinUrl(spec, serving(before, type));
  expect(pinned).toMatchObject({ ok: true });
  return checkUrl(spec, pinned.pin, serving(after, type));
}

describe("a selector", () => {
  const page = "<main><p>Refunds: <b>30</b> days &amp; £5</p></main><footer>12:00</footer>";
  const latin1 = (text) => Buffer.from(text, "latin1");
  test.each([
    ["another footer", page.replace("12:00", "12:01"), "PASS"],
    ["other markup", '<main id=x>\r\n <p class="a">Refunds:&nbsp;30\n days & £5</main>', "PASS"],
    ["a script and a comment", page.replace("<p>", "<script>n=1</script><!-- 7 --><p>"), "PASS"],
    ["Latin-1 by header", [latin1(page), "text/html; charset=ISO-8859-1"], "PASS"],
    ["Latin-1 by meta", latin1(`<meta charset="latin1">${page}`), "PASS"],
    ["Latin-1 called UTF-8", [latin1(page), "text/html; charset=utf-8"], "PASS"],
    ["UTF-16", Buffer.from(`\ufeff${page}`, "utf16le"), "PASS"],
    ["a byte order mark", `\ufeff${page}`, "PASS"],
    ["another number", page.replace("30", "14"), "FAIL"],
    ["a second match", `${page}<main>None on sale items</main>`, "FAIL"],
    ["no match", "<div>Please sign in</div>", "UNKNOWN"],
    ["an empty shell", "<main> </main>", "UNKNOWN"],
  ])("%s", async (_, after, verdict) => {
    expect(await compare({ selector: "main" }, page, after)).toMatchObject({ verdict });
  });

  test.each([
    ["digits that move between cells", "<p><td>1<td>23", "<p><td>12<td>3"],
    ["indentation in pre", "<pre>a:\n  b: 1</pre>", "<pre>a:\nb: 1</pre>"],
    ["bytes that are not UTF-8", latin1("<p>£5"), latin1("<p>¥5")],
    ["deep nesting", `${"<div>".repeat(12_000)}a`, `${"<div>".repeat(12_000)}b`],
  ])("sees %s", async (_, before, after) => {
    expect(await compare({}, before, after)).toMatchObject({ verdict: "FAIL" });
  });

  test("reads Windows-1252 and Shift JIS as their UTF-8 forms", async () => {
    const euro = [Buffer.from([0x80, 0x35]), "text/html; charset=windows-1252"];
    const kana = [Buffer.from([0x82, 0xa0]), "text/html; charset=Shift_JIS"];
    expect(await compare({}, "€5", euro)).toMatchObject({ verdict: "PASS" });
    expect(await compare({}, "あ", kana)).toMatchObject({ verdict: "PASS" });
  });

  test("reads a feed as XML", async () => {
    const feed = (state) => `<rss><item><link>a</link><title><![CDATA[${state}]]></title></item>`;
    const result = await compare({ selector: "item" }, feed("up"), feed("down"), "text/xml");
    expect(result.verdict).toBe("FAIL");
  });
});

describe("a pointer", () => {
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const api = (edit = () => {}) => {
    const document = {
      openapi: "3.1.0",
      info: { version: "1" },
      security: [{ key: [] }],
      paths: {
        "/refunds": { parameters: [{ name: "shop" }], post: { body: ref("Refund") }, get: {} },
      },
      components: {
        securitySchemes: { key: { in: "header" }, unused: { in: "query" } },
        schemas: {
          Refund: {
            of: ref("Money"),
            next: ref("Refund"),
            discriminator: { mapping: { c: "Card" } },
          },
          Money: { maximum: 100 },
          Card: { digits: 16 },
          Other: { type: "string" },
        },
      },
    };
    edit(document, document.components);
    return document;
  };
  const operation = { pointer: "/paths/~1refunds/post" };
  const json = (value) => [JSON.stringify(value), "application/json"];

  test.each([
    ["the document's version", (d) => Object.assign(d.info, { version: "2" }), "PASS"],
    ["another operation", (d) => Object.assign(d.paths["/refunds"].get, { x: 1 }), "PASS"],
    ["an unrelated schema", (_, c) => delete c.schemas.Other, "PASS"],
    ["an unused scheme", (_, c) => delete c.securitySchemes.unused, "PASS"],
    ["a schema two references away", (_, c) => c.schemas.Money.maximum++, "FAIL"],
    ["a schema that is removed", (_, c) => delete c.schemas.Money, "FAIL"],
    ["a discriminator's schema", (_, c) => c.schemas.Card.digits++, "FAIL"],
    ["the path's parameters", (d) => d.paths["/refunds"].parameters.pop(), "FAIL"],
    ["the default security", (d) => d.security.pop(), "FAIL"],
    ["the scheme in use", (_, c) => delete c.securitySchemes.key.in, "FAIL"],
    ["a missing operation", (d) => delete d.paths["/refunds"].post, "UNKNOWN"],
  ])("%s", async (_, edit, verdict) => {
    expect(await compare(operation, json(api()), json(api(edit)))).toMatchObject({ verdict });
  });

  test("YAML with sorted keys and CRLF reads as the JSON does", async () => {
    const yaml = stringify(api(), { sortMapEntries: true }).replaceAll("\n", "\r\n");
    expect((await compare(operation, json(api()), yaml, "text/plain")).verdict).toBe("PASS");
  });

  test("follows references into other files, and through them", async () => {
    const files = (maximum) => ({
      "/api/main": json({ paths: { "/refunds": { $ref: "paths/refunds.yaml" } } }),
      "/api/paths/refunds.yaml": "post:\n  $ref: ../money.yaml#/Money",
      ...(maximum && { "/api/money.yaml": `Money: { maximum: ${maximum} }` }),
    });
    const after = async (maximum) =>
      (await compare(operation, files(100), files(maximum), "text/yaml")).verdict;
    expect([await after(100), await after(50), await after()]).toEqual(["PASS", "FAIL", "UNKNOWN"]);
  });

  test.each([
    ['{"id": 9223372036854775807, "x": 1}', "PASS"],
    ["id: 9223372036854775807", "PASS"],
    ['{"id": 9223372036854775806}', "FAIL"],
    ['{"id": null}', "FAIL"],
    ['{"id": 92233', "UNKNOWN"],
    ['{"id": 1, "id": 9223372036854775807}', "UNKNOWN"],
    ["<h1>Down for maintenance</h1>", "UNKNOWN"],
    ["id: &a [*a]", "UNKNOWN"],
    ['{"$ref": "#"}', "UNKNOWN"],
  ])("%s", async (after, verdict) => {
    const before = '{"id":9223372036854775807}';
    expect(await compare({ pointer: "/id" }, before, after, "text/plain")).toMatchObject({
      verdict,
    });
  });
});

test.each([
  [{ type: "url_etag", selector: "main" }, /needs url_content/],
  [{ selector: "main", pointer: "/a" }, /not both/],
  [{ selector: "main[" }, /not valid CSS/],
  [{ selector: " " }, /not valid CSS/],
  [{ pointer: "paths.get" }, /must start with \//],
])("%j is refused with advice", async (part, why) => {
  expect(await specProblem({ type: "url_content", url, ...part })).toMatch(why);
});
