import { expect, test } from "vitest";
import { Stillholds } from "#client/index.ts";

const failure = (status, body, headers) =>
  new Stillholds({ retries: 0, fetch: async () => new Response(body, { status, headers }) })
    .lineage("orders")
    .status()
    .catch((error) => error);

const page = (body) => `<!DOCTYPE html><title>x.workers.dev | Cloudflare</title>${body}`;

test.each([
  [503, page('<span class="cf-error-code">1102</span>'), "1102: the Worker ran out of CPU"],
  [500, page("<h1><span>Error</span>\n<span>1101</span></h1>"), "1101: the Worker threw"],
  [429, page("<h1>Error 1027</h1>"), "1027: the Free plan"],
  [404, "error code: 1042", "1042: one Worker"],
  [403, '{"cloudflare_error": true, "error_code": 1020, "detail": "Denied"}', "1020: a firewall"],
  [530, "error code: 1016", "error 1016"],
  [522, page("Connection timed out"), "error 522"],
])("Cloudflare's own %i is named, and the URL is not blamed", async (status, body, named) => {
  const error = await failure(status, body);
  expect(error).toMatchObject({
    code: "bad_answer",
    status,
    message: expect.stringContaining(named),
  });
  expect(error.message).not.toContain("URL");
});

test("the ray id is passed on, and another site behind Cloudflare is still a wrong URL", async () => {
  const headers = { "cf-ray": "8a1b-AMS", server: "cloudflare" };
  expect((await failure(503, "error code: 1102", headers)).message).toContain("8a1b-AMS");
  expect((await failure(404, "<h1>Error 404</h1>", headers)).message).toContain("Check the URL");
});
