import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { Agent, fetch as fetchWith } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { exposureWarnings, parseHost } from "#cli/commands/serve/host.ts";
import { Stillholds } from "#client/index.ts";
import { cli, root, run, tempFolder } from "#test/support/cli.ts";
import { findProgram, lacks } from "#test/support/needs.ts";
import { github } from "#test/support/senders.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

const hasIpv6 = Object.values(networkInterfaces()).some((list) =>
  list.some(({ address }) => address === "::1"),
);

async function started(...args) {
  const service = await startService({ args });
  onTestFinished(() => service.stop());
  return service;
}

test.runIf(hasIpv6)("it listens on an IPv6 address, and on no other", async () => {
  const { url, stillholds } = await started("--host", "[::1]");
  expect(url).toMatch(/^http:\/\/\[::1\]:\d+$/);
  await stillholds.lineage("a").facts.set("b", { value: 1 });
  expect((await fetch(`${url}/console/`)).status).toBe(200);
});

test("a host is an address of this machine", async () => {
  expect(["localhost", "::", "[fd00::5]"].map(parseHost)).toEqual(["127.0.0.1", "::", "fd00::5"]);
  for (const text of ["", "*", "example.com", "127.0.0.1:80", "[127.0.0.1]", "fe80::1%eth0"])
    expect(() => parseHost(text), text).toThrow("Write an IP address");
  // This range is for documentation, and listening sends nothing.
  const args = ["serve", "--host", "203.0.113.7", "--port", "0", "--data", tempFolder()];
  expect(await cli(args, { env: { XDG_STATE_HOME: tempFolder() } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has no address 203.0.113.7"),
  });
});

test("beyond loopback it warns of plain HTTP, a short key and no limit", () => {
  const count = (host, key, isLimited) => exposureWarnings(host, key, isLimited).length;
  for (const host of ["127.0.0.1", "127.3.2.1", "::1", "0:0:0:0:0:0:0:1"])
    expect(count(host, "short", false), host).toBe(0);
  for (const host of ["0.0.0.0", "::", "10.0.0.5"])
    expect([count(host, "short", false), count(host, "k".repeat(24), true)], host).toEqual([3, 1]);
});

const nginx = findProgram("nginx");
test.skipIf(lacks(nginx && findProgram("openssl"), "nginx and openssl"))(
  "the manual's nginx configuration carries the API, a large webhook and the console",
  async () => {
    const service = await started("--host", "127.0.0.1", "--requests-per-minute", "12000");
    const folder = tempFolder();
    const [key, certificate] = [join(folder, "key.pem"), join(folder, "fullchain.pem")];
    await run("openssl", [
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test".split(" "),
      ...["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
    ]);
    const spare = createServer().listen(0, "127.0.0.1");
    await once(spare, "listening");
    const address = `127.0.0.1:${spare.address().port}`;
    spare.close();
    const site = /```nginx\n(.+?)```/s
      .exec(readFileSync(join(root, "docs/tls.md"), "utf8"))[1]
      .replace("127.0.0.1:8787", new URL(service.url).host)
      .replace("listen 443", `listen ${address}`)
      .replaceAll("/etc/ssl/stillholds", folder);
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
      (name) => `${name}_temp_path ${folder}/${name};`,
    );
    writeFileSync(
      join(folder, "nginx.conf"),
      `daemon off; master_process off; pid ${folder}/pid; error_log stderr; events {}
       http { access_log off; ${temporary.join(" ")}\n${site} }`,
    );
    const proxy = spawn(nginx, ["-e", "stderr", "-c", join(folder, "nginx.conf")], {
      stdio: "inherit",
    });
    onTestFinished(() => proxy.kill());

    const url = `https://${address}`;
    const dispatcher = new Agent({ connect: { ca: readFileSync(certificate) } });
    const overTls = (to, init) => fetchWith(to, { ...init, dispatcher });
    await expect.poll(async () => (await overTls(`${url}/health`)).status).toBe(200);

    const stillholds = new Stillholds({ url, key: ADMIN_KEY, fetch: overTls });
    const order = stillholds.lineage("order");
    await order.facts.set("docs/a b.md", { value: 1 });
    expect((await order.facts.get("docs/a b.md")).value).toBe(1);
    const dependencies = [{ key: "docs/a b.md", generation: 1 }];
    const artifact = await order.artifacts.publish({
      id: "a",
      kind: "a",
      payload: 1,
      dependencies,
    });
    const decision = await order.gate({ artifact, effect: 1, target: "shop", operation: "pay" });
    expect(decision.allowed).toBe(true);

    const { webhookSecret } = await stillholds.source("code").put({ kind: "github", ref: "main" });
    const ping = github(webhookSecret, { zen: "x".repeat(3_000_000) }, "ping");
    const delivered = await overTls(`${url}/v1/webhooks/code`, { method: "POST", ...ping });
    expect(delivered.status).toBe(200);

    const page = await overTls(`${url}/console`);
    expect([page.status, page.url]).toEqual([200, `${url}/console/`]);
    expect((await overTls(`${url}/v1/lineages`)).status).toBe(401);
    const env = { ...service.env, STILLHOLDS_URL: url, NODE_EXTRA_CA_CERTS: certificate };
    expect(await cli(["doctor"], { env })).toMatchObject({ code: 0 });

    const untrusted = await cli(["doctor"], { env: { ...env, NODE_EXTRA_CA_CERTS: "" } });
    expect(untrusted.code).toBe(1);
    expect(untrusted.stdout).toMatch(/is not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(untrusted.stdout).toContain(`curl -sSi ${url}/health`);
    const misnamed = url.replace("127.0.0.1", "localhost");
    const other = new Stillholds({ url: misnamed, key: ADMIN_KEY, fetch: overTls, retries: 0 });
    await expect(other.keys.list().next()).rejects.toMatchObject({
      code: "unreachable",
      message: `The certificate of ${misnamed} is not valid (ERR_TLS_CERT_ALTNAME_INVALID).`,
    });
  },
);
