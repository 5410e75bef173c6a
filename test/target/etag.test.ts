import { Hono } from "hono";
import { compress } from "hono/compress";
import { expect, test } from "vitest";
import { etagHeaders, fenced } from "#target/index.ts";

const order = { notes: "x".repeat(4000) };

test("behind a layer that compresses, the kit's ETags stay strong", async () => {
  const app = new Hono()
    .use(compress())
    .use("/mounted", fenced({ store: {}, etag() {}, write() {} }))
    .get("/helped", (c) => c.json(order, 200, etagHeaders('"41"')))
    .get("*", (c) => c.json(order, 200, { etag: '"41"', "cache-control": "private" }));
  const get = async (path) => {
    const { headers } = await app.request(path, { headers: { "accept-encoding": "gzip" } });
    return [headers.get("etag"), headers.get("cache-control")];
  };
  expect(await get("/plain")).toEqual(['W/"41"', "private"]);
  expect(await get("/mounted")).toEqual(['"41"', "private, no-transform"]);
  expect(await get("/helped")).toEqual(['"41"', "no-store, no-transform"]);
  expect(() => etagHeaders("41")).toThrow("with its quotes");
});
