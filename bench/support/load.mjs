import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";

const LAST_CHUNK = /\r\n0\r\n(?:[^\r]+\r\n)*\r\n$/;

/** A keep-alive HTTP connection that costs far less than `fetch`, since it shares the cores with the server. */
export async function connection(url, key) {
  const authorization = key ? `authorization: Bearer ${key}\r\n` : "";
  const { hostname, port, host } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  let received = "";
  let waiting;
  socket.on("error", (error) => waiting?.reject(error));
  socket.on("close", () => waiting?.reject(new Error("The service closed the connection.")));
  socket.on("data", (text) => {
    received += text;
    const bodyAt = received.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4) return;
    const length = /^content-length: (\d+)/im.exec(received.slice(0, bodyAt))?.[1];
    if (
      length === undefined ? !LAST_CHUNK.test(received) : received.length < bodyAt + Number(length)
    )
      return;
    const answer = received;
    received = "";
    if (answer.startsWith("HTTP/1.1 200")) waiting.resolve(answer.slice(bodyAt));
    else waiting.reject(new Error(answer));
  });
  return {
    post: (path, body) =>
      new Promise((resolve, reject) => {
        waiting = { resolve, reject };
        socket.write(
          `POST ${path} HTTP/1.1\r\nhost: ${host}\r\n${authorization}content-length: ${body.length}\r\n\r\n${body}`,
        );
      }),
    close: () => socket.destroy(),
  };
}

/** What the SDK sends for one decision. */
export const gateBody = (more = {}) =>
  JSON.stringify({
    artifact: { id: "plan", revision: 1 },
    effect: { order: 42, cents: 1200 },
    target: "shop",
    operation: "refund",
    callId: randomUUID(),
    ...more,
  });

/** Allows a second. The clock runs until `finish` has ended, so work that was put off is counted. */
export async function throughput({ url, key, path, finish }, { connections, ms }) {
  const all = await Promise.all(Array.from({ length: connections }, () => connection(url, key)));
  const start = performance.now();
  let done = 0;
  await Promise.all(
    all.map(async ({ post, close }) => {
      for (; performance.now() - start < ms; done++) await post(path, gateBody());
      close();
    }),
  );
  await finish?.();
  return (done * 1000) / (performance.now() - start);
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs each contender once a round, so that a slow spell of the machine falls on all. The first round only warms up. */
export async function inTurns(contenders, rounds) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const sample = await measure();
      if (round > 0) samples[name].push(sample);
    }
  }
  return Object.fromEntries(
    Object.entries(samples).map(([name, values]) => [name, median(values)]),
  );
}

const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** Prints one pair with its ratio, and whether that meets `atLeast` or `atMost`. */
export function report(
  measure,
  unit,
  ours,
  theirs,
  { atLeast = 0, atMost = Number.POSITIVE_INFINITY },
) {
  const ratio = ours / theirs;
  const target = atLeast > 0 ? `at least ${atLeast}x` : `at most ${atMost}x`;
  const verdict = ratio >= atLeast && ratio <= atMost ? "met" : "MISSED";
  console.log(
    `${measure}: ${figure(ours)} against ${figure(theirs)} ${unit}, ${ratio.toFixed(2)}x (${target}: ${verdict})`,
  );
}
