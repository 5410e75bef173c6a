import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fencedHandler, type TargetStore } from "#target/index.ts";

/** Enough for a demo that lasts seconds. A real target keeps its attempts in its database. */
function memoryStore(): TargetStore<undefined> {
  const answers = new Map<string, string>();
  return {
    synchronous: true,
    async settle({ attemptId, etag, refusal, write, commit }) {
      const answer = answers.get(attemptId) ?? refusal(etag(undefined)) ?? commit(write(undefined));
      answers.set(attemptId, answer);
      return answer;
    },
  };
}

/** A shop with one order, on loopback, whose network can be made to misbehave. */
export async function startShop() {
  const shop = {
    version: 41,
    refunds: 0,
    lastStatus: 0,
    beforeRequest: () => {},
    dropAnswer: false,
  };
  const refund = fencedHandler({
    store: memoryStore(),
    etag: () => `"${shop.version}"`,
    write() {
      shop.version++;
      shop.refunds++;
    },
  });
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      response
        .writeHead(200, { etag: `"${shop.version}"` })
        .end(JSON.stringify({ refunds: shop.refunds }));
      return;
    }
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [
      name,
      String(value),
    ]);
    const body = await text(request).catch(() => "");
    shop.beforeRequest();
    const answer = await refund(new Request("http://shop/", { method: "POST", headers, body }));
    shop.lastStatus = answer.status;
    if (shop.dropAnswer) response.destroy();
    else response.writeHead(answer.status).end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  return {
    shop,
    url: `http://127.0.0.1:${typeof address === "object" && address?.port}/orders/7`,
    close: () => server.close().closeAllConnections(),
  };
}
