import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * Stands between a client and a service on loopback. Each request takes the next of `faults`:
 * "lose-answer", "hang", or `{ status, headers, body }` to answer in the service's place.
 */
export async function faultyProxy(target) {
  const proxy = { faults: [], requests: [], url: "" };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    proxy.requests.push({ method: request.method, url: request.url, body: body.toString() });
    const fault = proxy.faults.shift();
    if (fault === "hang") return;
    if (fault?.status) return response.writeHead(fault.status, fault.headers).end(fault.body);
    const answer = await fetch(target + request.url, {
      method: request.method,
      headers: request.headers,
      body: body.length > 0 ? body : undefined,
    });
    const text = await answer.text();
    if (fault === "lose-answer") return response.destroy();
    return response
      .writeHead(answer.status, { "stillholds-time": answer.headers.get("stillholds-time") })
      .end(text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}
