import { createHmac } from "node:crypto";
import { unwrap } from "#core/problem.ts";

export const SECRET = `whsec_${"c2ln".repeat(8)}`;

const standardHeaders = (id, body, now) => {
  const seconds = String(Math.floor(now / 1000));
  const key = Buffer.from(SECRET.slice("whsec_".length), "base64");
  const signature = createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": seconds, "webhook-signature": `v1,${signature}` };
};

const githubHeaders = (id, body) => ({
  "x-github-event": "push",
  "x-github-delivery": id,
  "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
});

const stripeHeaders = (_, body, now) => {
  const seconds = Math.floor(now / 1000);
  const signature = createHmac("sha256", SECRET).update(`${seconds}.${body}`).digest("hex");
  return { "stripe-signature": `t=${seconds},v1=${signature}` };
};

const shopifyHeaders = (_, body, now) => ({
  "x-shopify-triggered-at": new Date(now).toISOString(),
  "x-shopify-hmac-sha256": createHmac("sha256", SECRET).update(body).digest("base64"),
});

const SCHEMES = {
  standard: standardHeaders,
  github: githubHeaders,
  stripe: stripeHeaders,
  shopify: shopifyHeaders,
};

/** Signs a message anew and carries it to a source. Resolves to the source's result, and may never settle. */
export function post(world, source, { scheme, id, body, unsigned }) {
  const headers = { ...SCHEMES[scheme](id, body, world.scheduler.now), ...unsigned };
  const receive = (host) =>
    host.receive(source.slice("source/".length), {
      headers: new Headers(headers),
      body: new Response(body).body,
    });
  return world.network.send(`sender>${source}`, () => world.objects.enter(source, receive));
}

export const answerIn = (result) => unwrap(JSON.parse(result));

/** The `fetch` by which objects reach a simulated server. `serve(url, headers)` returns a response's parts. */
export function fetchFrom(world, serve) {
  return (url, { headers, signal }) =>
    new Promise((resolve, reject) => {
      if (signal.aborted) return reject(new Error("It took too long."));
      signal.addEventListener("abort", () => reject(new Error("It took too long.")));
      world.network
        .send("source>outside", async () => serve(new URL(url), new Headers(headers)))
        .then(({ body = null, ...init }) => resolve(new Response(body, init)), reject);
    });
}
