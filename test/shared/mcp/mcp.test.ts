import { existsSync } from "node:fs";
import { join } from "node:path";
import * as current from "@modelcontextprotocol/client";
import { StdioClientTransport as CurrentStdioTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { RE2JS } from "re2js";
import { describe, expect, onTestFinished, test } from "vitest";
import { predicateJsonSchema } from "#claims/input.ts";
import { runExample } from "#test/support/agents.ts";
import { cli, cliPath, tempFolder } from "#test/support/cli.ts";
import { paths, repository } from "#test/support/repository.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";

const service = sharedService();

const CURRENT = "2026-07-28";
const ABOUT = { name: "test", version: "1.0.0" };
const currentClient = () =>
  new current.Client(ABOUT, { versionNegotiation: { mode: { pin: CURRENT } } });

async function connect(transport, client = new Client(ABOUT)) {
  await client.connect(transport);
  onTestFinished(() => client.close());
  // Listing makes the client check every later answer against the tool's output schema.
  const { tools } = await client.listTools();
  async function call(name, args) {
    const { isError, content, structuredContent } = await client.callTool({
      name,
      arguments: args,
    });
    const answer = JSON.parse(content[0].text);
    if (structuredContent) expect(structuredContent).toEqual(answer);
    return { isError, ...answer };
  }
  return { client, tools, names: tools.map(({ name }) => name), call };
}

const stdio = ({ cwd = tempFolder(), flags = [], env = {} }) =>
  connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [cliPath, "mcp", ...flags],
      cwd,
      env,
    }),
  );

const transports = {
  stdio: (key) => stdio({ env: { ...service.env, STILLHOLDS_KEY: key } }),
  http: (key) =>
    connect(
      new StreamableHTTPClientTransport(new URL(`${service.url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${key}` } },
      }),
    ),
  [`stdio, in ${CURRENT}`]: (key) =>
    connect(
      new CurrentStdioTransport({
        command: process.execPath,
        args: [cliPath, "mcp"],
        cwd: tempFolder(),
        env: { ...service.env, STILLHOLDS_KEY: key },
      }),
      currentClient(),
    ),
  [`http, in ${CURRENT}`]: (key) =>
    connect(
      new current.StreamableHTTPClientTransport(new URL(`${service.url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${key}` } },
      }),
      currentClient(),
    ),
};

async function planned() {
  const lineage = service.freshLineage();
  const reads = lineage.track();
  await reads.observe("policy", () => ({ version: "v12", value: 1 }));
  const plan = await reads.publish({ id: "plans/a", kind: "plan", payload: "deploy" });
  const artifact = { id: plan.id, revision: plan.revision };
  return {
    lineage,
    artifact,
    which: { lineage: lineage.name, id: plan.id },
    gate: { lineage: lineage.name, artifact, effect: {}, target: "prod", operation: "deploy" },
    change: () => lineage.facts.set("policy", { version: "v13", value: 2 }),
  };
}

describe.each(Object.keys(transports))("the service's tools over %s", (transport) => {
  const open = transports[transport];

  test("a plan holds and is gated once, until its fact moves", async () => {
    const { call } = await open(ADMIN_KEY);
    const { lineage, artifact, which, gate, change } = await planned();
    expect(await call("check_artifact", which)).toMatchObject({ holds: true });
    const once = { ...gate, onceKey: "deploy" };
    expect(await call("gate_effect", once)).toMatchObject({ isError: false, allowed: true });
    expect(await call("gate_effect", once)).toMatchObject({ code: "effect_already_used" });
    const reads = [{ key: "policy", version: "v13" }];
    expect(await call("gate_effect", { ...gate, reads })).toMatchObject({ code: "lease_stale" });

    await change();
    const changed = [{ key: "policy", version: "v13" }];
    expect(await call("check_artifact", { ...which, revision: 1 })).toMatchObject({
      holds: false,
      artifact: { changed },
    });
    expect(await call("gate_effect", gate)).toMatchObject({
      isError: true,
      allowed: false,
      changed,
    });
    expect(await call("get_reconciliation_plan", { lineage: lineage.name })).toMatchObject({
      items: [{ artifact, action: "replan" }],
      next: null,
    });
  });

  test("a suspect or retired artifact does not hold, nor does any in a faulted lineage", async () => {
    const { call } = await open(ADMIN_KEY);
    const [suspect, retired, faulted] = [await planned(), await planned(), await planned()];
    await suspect.lineage.facts.suspect("policy");
    await retired.lineage.artifacts.retire(retired.artifact);
    await faulted.lineage.configure({ maxInvalidations: 1 });
    await faulted.lineage.facts.set("other", { value: 1 });
    const dependencies = [{ key: "other", generation: 1 }];
    const artifacts = ["b", "c"].map((id) => ({ id, kind: "plan", payload: 0, dependencies }));
    await faulted.lineage.batch({ artifacts });
    await faulted.lineage.facts.set("other", { value: 2 });
    for (const { which } of [suspect, retired, faulted]) {
      expect(await call("check_artifact", which)).toMatchObject({ isError: false, holds: false });
    }
  });

  test("a key's scopes and prefixes bind the tools, and so do their schemas", async () => {
    const [mine, other] = [await planned(), await planned()];
    const limited = { name: "reader", scopes: ["read"], prefixes: [mine.lineage.name] };
    const { call, names } = await open((await service.stillholds.keys.create(limited)).key);
    expect(names.includes("gate_effect")).toBe(transport.startsWith("stdio"));
    expect((await call("check_artifact", mine.which)).holds).toBe(true);
    const forbidden = { isError: true, code: "forbidden" };
    expect(await call("gate_effect", mine.gate)).toMatchObject(forbidden);
    expect(await call("check_artifact", other.which)).toMatchObject(forbidden);
    expect(await call("get_reconciliation_plan", { lineage: other.lineage.name })).toMatchObject(
      forbidden,
    );
    expect(await call("gate_effect", { ...mine.gate, oncekey: "typo" })).toEqual({
      isError: true,
      code: "invalid_request",
      detail: "oncekey: is not a known field.",
    });
  });
});

test("both transports list the service's tools alike", async () => {
  const [local, remote] = [await transports.stdio(ADMIN_KEY), await transports.http(ADMIN_KEY)];
  expect(remote.names).toEqual(["check_artifact", "gate_effect", "get_reconciliation_plan"]);
  expect(local.tools.slice(-3)).toEqual(remote.tools);
});

test("no schema has a pattern, and every argument has a type", async () => {
  const flags = ["--allow-commands", "--allow-sql", "--allow-revalidate"];
  const { tools } = await stdio({ flags, env: service.env });
  expect(tools).toHaveLength(6);
  expect(JSON.stringify(tools)).not.toMatch(/"pattern":"|patternProperties/);
  const untyped = (schema, at) => [
    ...(schema.type ? [] : [at]),
    ...Object.entries({
      ...schema.properties,
      ...schema.anyOf,
      ...(schema.items && { items: schema.items }),
    }).flatMap(([name, part]) => untyped(part, `${at}.${name}`)),
  ];
  expect(tools.flatMap(({ name, inputSchema }) => untyped(inputSchema, name))).toEqual([]);
  const { properties } = tools.find(({ name }) => name === "gate_effect").inputSchema;
  expect(properties.effect.type).toBe("object");
});

test("the schema of a predicate, for a tool of your own, has only patterns that RE2 takes", () => {
  const patterns = JSON.stringify(predicateJsonSchema()).match(/(?<="pattern":)"(\\.|[^"])*"/g);
  expect(patterns.join()).not.toContain("p{");
  for (const pattern of patterns) RE2JS.compile(JSON.parse(pattern));
});

test("null is taken for every argument that is unset", async () => {
  const { lineage, gate, which } = await planned();
  const { cwd, add } = repository({ "go.mod": "" });
  await add({ type: "file_exists", path: "go.mod" });
  const { call, tools } = await stdio({
    cwd,
    flags: ["--lineage", lineage.name],
    env: service.env,
  });
  const given = {
    check_claims: {},
    add_claim: {
      text: "It is in git",
      while: [{ type: "git_commit_reachable", commit: "HEAD", ref: null }],
    },
    check_artifact: { id: which.id },
    gate_effect: {
      ...gate,
      lineage: null,
      reads: [{ source: null, key: "policy", version: "v12" }],
    },
    get_reconciliation_plan: {},
  };
  for (const { name, inputSchema } of tools) {
    const nulls = Object.fromEntries(Object.keys(inputSchema.properties).map((key) => [key, null]));
    const answer = await call(name, { ...nulls, ...given[name] });
    expect(answer.isError, answer.detail).toBe(false);
  }
});

test.each(["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])(
  "/mcp speaks revision %s",
  async (revision) => {
    const { client, names } = await connect(
      new current.StreamableHTTPClientTransport(new URL(`${service.url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${ADMIN_KEY}` } },
      }),
      new current.Client(ABOUT, { supportedProtocolVersions: [revision] }),
    );
    expect([client.getNegotiatedProtocolVersion(), names.length]).toEqual([revision, 3]);
  },
);

test("/mcp holds no stream open for a subscription", async () => {
  const { client } = await transports[`http, in ${CURRENT}`](ADMIN_KEY);
  await expect(client.listen({ toolsListChanged: true })).rejects.toThrow(/subscription/i);
});

test("/mcp refuses a missing key, a batch and ambiguous JSON", async () => {
  const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
  const post = async (body, key = ADMIN_KEY) => {
    const headers = {
      authorization: `Bearer ${key}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
    return (await fetch(`${service.url}/mcp`, { method: "POST", headers, body })).status;
  };
  expect(await post(ping)).toBe(200);
  expect(await post(ping, "")).toBe(401);
  expect(await post(`[${ping}]`)).toBe(400);
  expect(await post(ping.replace("{", '{"id":2,'))).toBe(400);
});

describe("the claim tools", () => {
  const auth = { text: "Auth uses JWTs", while: [paths("auth.ts")] };

  async function staleClaim() {
    const repo = repository({ "auth.ts": "jwt", "go.mod": "" });
    const { id } = await repo.add(paths("auth.ts"));
    await repo.add({ type: "file_exists", path: "go.mod" });
    repo.commit({ "auth.ts": "cookies" });
    return { repo, id };
  }

  test("check_claims with no arguments gives what check --json prints", async () => {
    const { repo } = await staleClaim();
    const printed = JSON.parse((await repo.cli(["check", "--json", "--no-write"])).stdout);
    const { client } = await stdio(repo);
    const { structuredContent } = await client.callTool({ name: "check_claims" });
    expect(structuredContent).toEqual(printed);
    expect(printed.counts).toMatchObject({ stale: 1, valid: 1 });
  });

  test("an added claim is pinned, and a look at unfinished edits records nothing", async () => {
    const repo = repository({ "auth.ts": "jwt" });
    const { call } = await stdio({ flags: ["--cwd", repo.cwd] });
    expect((await call("check_claims")).code).toBe("no_store");
    expect(await call("add_claim", auth)).toMatchObject({ state: "verified" });
    repo.write({ "auth.ts": "cookies" });
    expect((await call("check_claims", { includeUncommitted: true })).ok).toBe(false);
    expect(await repo.state()).toBe("valid");
    repo.commit();
    expect(await repo.state()).toBe("stale");
  });

  test("only the operator can let a model revalidate", async () => {
    const { repo, id } = await staleClaim();
    const closed = await stdio(repo);
    expect(closed.names).toEqual(["check_claims", "add_claim"]);
    await expect(closed.call("revalidate_claim", { id })).rejects.toThrow("no tool");
    expect((await closed.call("add_claim", { ...auth, id })).code).toBe("invalid_request");
    const pinned = [{ type: "file_checksum", path: "auth.ts", pin: { sha256: "0".repeat(64) } }];
    expect((await closed.call("add_claim", { ...auth, while: pinned })).detail).toContain(".pin");
    expect((await repo.check()).ok).toBe(false);

    const open = await stdio({ cwd: repo.cwd, flags: ["--allow-revalidate"] });
    expect(await open.call("revalidate_claim", { id })).toMatchObject({ state: "verified" });
  });

  test("only the operator can turn commands on", async () => {
    const repo = repository({ "auth.ts": "jwt" });
    const command = [process.execPath, "-e", "fs.writeFileSync('ran', '')"];
    const claim = { text: "It builds", while: [{ type: "command_exit_code", command }] };
    const query = { text: "One row", while: [{ type: "sql_result", query: "select 1" }] };
    const offered = ({ tools }) => JSON.stringify(tools[1].inputSchema);
    await repo.add(claim.while);

    const closed = await stdio(repo);
    expect((await closed.call("check_claims")).counts.suspect).toBe(1);
    expect((await closed.call("check_claims", { allowCommands: true })).isError).toBe(true);
    expect((await closed.call("add_claim", claim)).detail).toContain("--allow-commands");
    expect((await closed.call("add_claim", query)).detail).toContain("--allow-sql");
    expect(offered(closed)).toContain("symbol_exists");
    expect(offered(closed)).not.toMatch(/command_exit_code|sql_result|"pin"/);
    expect(existsSync(join(repo.cwd, "ran"))).toBe(false);

    const open = await stdio({ cwd: repo.cwd, flags: ["--allow-commands"] });
    expect(offered(open)).toContain("command_exit_code");
    expect((await open.call("add_claim", claim)).state).toBe("verified");
    expect(existsSync(join(repo.cwd, "ran"))).toBe(true);
  });

  test("--no-write leaves the store as it is", async () => {
    const { repo } = await staleClaim();
    const { names, call } = await stdio({ cwd: repo.cwd, flags: ["--no-write"] });
    expect(names).toEqual(["check_claims"]);
    expect((await call("check_claims")).ok).toBe(false);
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("the server ends with its input, and refuses a folder that is not there", async () => {
    expect(await cli(["mcp"])).toEqual({ code: 0, stdout: "", stderr: "" });
    const refused = await cli(["mcp", "--cwd", join(tempFolder(), "nowhere")]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("no folder") });
  });
});

test("the example uses both transports", async () => {
  const { cwd } = repository({ "package.json": "{}" });
  expect(await runExample("mcp-client.mjs", { cwd, env: service.env })).toEqual([
    "valid: This is an npm package",
    expect.stringMatching(/^Denied: .*"policy" changed from v12 to v13/),
  ]);
});
