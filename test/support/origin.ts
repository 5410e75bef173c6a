import { createServer } from "node:http";

/**
 * A loopback web server. `pages` maps a path to `{ status, headers, body }`, or to a function of
 * the request and the response that returns one or answers by itself. `requests` records each call.
 */
export async function startOrigin(pages = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const { pathname: path, searchParams: query } = new URL(request.url, "http://origin");
    const seen = { method: request.method, path, query, headers: request.headers, body };
    requests.push(seen);
    const page = pages[path] ?? pages["*"] ?? { status: 404 };
    const answer = typeof page === "function" ? await page(seen, response) : page;
    if (answer) response.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    pages,
    requests,
    requestsTo: (path) => requests.filter((request) => request.path === path),
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
