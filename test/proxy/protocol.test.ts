import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  createMcpHandler,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, cliPath } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import { textOf } from "./harness.ts";
import { hostOf, SDK_SERVER } from "./host.ts";
import { createServer } from "./sdk-server.mjs";

const service = sharedService();
const CURRENT = "2026-07-28";

/** The same server over HTTP: with a session for the older revisions, and with none for the current. */
async function overHttp(revision) {
  const state = { tea: 9, cancellations: 0 };
  const session = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => "one" });
  await createServer(state).connect(session);
  const handler = createMcpHandler(() => createServer(state));
  const http = createHttpServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    if (headers.authorization !== "Bearer secret") return outgoing.writeHead(401).end();
    const left = new AbortController();
    outgoing.on("close", () => left.abort());
    const body = method === "POST" ? Readable.toWeb(incoming) : undefined;
    const request = new Request("http://127.0.0.1/", {
      method,
      headers,
      body,
      duplex: "half",
      signal: left.signal,
    });
    const response = await (revision === CURRENT
      ? handler.fetch(request)
      : session.handleRequest(request));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(response.body ?? [], outgoing).catch(() => {});
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return [
    "--url",
    `http://127.0.0.1:${http.address().port}/`,
    "--header",
    "Authorization: Bearer $TOKEN",
  ];
}

test.each([
  [CURRENT, "a command"],
  [CURRENT, "a URL"],
  ["2025-11-25", "a command"],
  ["2025-06-18", "a URL"],
  ["2024-11-05", "a command"],
])("revision %s passes through to %s", async (revision, kind) => {
  const negotiation =
    revision === CURRENT
      ? { versionNegotiation: { mode: { pin: revision } } }
      : { supportedProtocolVersions: [revision] };
  let listChanges = 0;
  const { client, call } = await hostOf(
    kind === "a URL" ? await overHttp(revision) : ["--", ...SDK_SERVER],
    { ...service.env, TOKEN: "secret" },
    {
      options: { ...negotiation, capabilities: { elicitation: {} } },
      prepare(client) {
        client.setRequestHandler("elicitation/create", () => ({
          action: "accept",
          content: { cups: 2 },
        }));
        client.setNotificationHandler("notifications/tools/list_changed", () => listChanges++);
      },
    },
  );
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("sell");
  expect((await client.getPrompt({ name: "greet" })).messages[0].content.text).toBe("Hello");
  expect((await client.readResource({ uri: "shop://menu" })).contents[0].text).toBe("Assam");

  // The write asks the host a question, and its effect on the read is told with its result.
  await call("stock", { shelf: "thé" });
  expect(textOf(await call("sell"))).toMatch(/^"sold"\n[\s\S]*\/tea 9 → 7$/);
  expect(await service.stillholds.lineage("proxy-Tea-shop").status()).toMatchObject({
    faulted: false,
  });

  const impatient = new AbortController();
  const brewing = client.callTool(
    { name: "brew" },
    { signal: impatient.signal, onprogress: () => impatient.abort() },
  );
  await expect(brewing).rejects.toThrow();
  await expect.poll(async () => textOf(await call("cancellations"))).toBe("1");

  if (revision === CURRENT) return;
  await call("extend");
  await expect.poll(() => listChanges).toBe(1);
  expect(textOf(await call("pour"))).toBe('"poured"');
});

describe.skipIf(process.platform !== "linux")("processes", () => {
  const isRunning = (pid) => {
    try {
      return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return false;
    }
  };
  /** Behind a launcher, and deaf to both the end of its input and SIGTERM. */
  const STUBBORN = ["--", "/bin/sh", "-c", '"$@"; exit', "sh", ...SDK_SERVER, "--stubborn"];

  test.each([
    ["the host leaves", ({ client }) => client.close()],
    ["the proxy is killed", ({ pid }) => process.kill(pid, "SIGKILL")],
  ])("the server gets no key, and is ended when %s", async (_, end) => {
    const host = await hostOf(STUBBORN, {
      ...service.env,
      STILLHOLDS_ADMIN_KEY: "other",
      OWN: "kept",
    });
    const { pid, env } = JSON.parse(textOf(await host.call("process")));
    expect(env.OWN).toBe("kept");
    expect(Object.keys(env).filter((name) => name.startsWith("STILLHOLDS"))).toEqual([]);
    await end(host);
    await expect.poll(() => [pid, host.pid].some(isRunning)).toBe(false);
  });

  test("if the server dies, the host's open call is answered and the proxy ends", async () => {
    const host = await hostOf(["--", ...SDK_SERVER], service.env);
    const { pid } = JSON.parse(textOf(await host.call("process")));
    const brewing = host.client.callTool(
      { name: "brew" },
      { onprogress: () => process.kill(pid, "SIGKILL") },
    );
    await expect(brewing).rejects.toThrow(/The MCP server (was ended by SIGKILL|has ended)/);
    await expect.poll(() => isRunning(host.pid)).toBe(false);
  });
});

test("a batch is refused, since it could hide a write", async () => {
  const child = spawn(process.execPath, [cliPath, "proxy", "--", ...SDK_SERVER], {
    env: service.env,
  });
  child.stdin.write(
    `${JSON.stringify([{ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "extend" } }])}\n`,
  );
  expect(JSON.parse(await once(child.stdout, "data"))).toMatchObject({ error: { code: -32600 } });
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

test.each([
  [[], "Name the MCP server"],
  [["--url", "ftp://x"], "http or https"],
  [["--url", "http://127.0.0.1:1", "--header", "A: $NOT_SET_HERE"], "not set"],
  [["init", "--config", "-", "--", "no-such-program"], "could not be started"],
])("proxy %j is refused", async (args, message) => {
  expect(await cli(["proxy", ...args], { env: service.env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("the demo shows a write being stopped", async () => {
  const { code, stdout } = await cli(["demo", "proxy"]);
  expect(stdout).toMatch(
    /did not run refund[\s\S]*\/balance 900 → 120[\s\S]*Every answer was the expected one/,
  );
  expect(code).toBe(0);
});
