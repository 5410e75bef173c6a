// The built command, between the official clients and the real filesystem server.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/stillholds.ts";
import { cli, cliPath, root, run, tempFolder } from "#test/support/cli.ts";
import { lacks } from "#test/support/needs.ts";
import { sharedService } from "#test/support/service.ts";
import { textOf } from "./harness.ts";
import { FILESYSTEM, hostOf } from "./host.ts";

const service = sharedService();
const python = process.env.STILLHOLDS_TEST_PYTHON;

function project(env = service.env) {
  const [folder, state] = [tempFolder(), tempFolder()];
  const path = join(folder, "notes.txt");
  writeFileSync(path, "one\ntwo\n");
  const all = { ...env, XDG_STATE_HOME: state };
  const server = ["--", ...FILESYSTEM, folder];
  return {
    folder,
    state,
    path,
    server,
    env: all,
    open: (...flags) => hostOf([...flags, ...server], all),
  };
}
const read = (host, path) => host.call("read_text_file", { path });
const write = (host, path) => host.call("write_file", { path, content: "ours" });

test("a write is stopped with a diff, passes after a new read, and work goes on after a move", async () => {
  const { folder, path, server, env } = project();
  const client = new OlderClient({ name: "host", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [cliPath, "proxy", ...server],
      env,
      stderr: "ignore",
    }),
  );
  await client.listTools();
  const host = { call: (name, args) => client.callTool({ name, arguments: args }) };

  await read(host, path);
  await host.call("list_directory", { path: folder });
  writeFileSync(path, "one\n2\n");
  expect(await write(host, path)).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('line 2: "two" → "2"') }],
  });
  expect(readFileSync(path, "utf8")).toBe("one\n2\n");
  await read(host, path);
  expect((await write(host, path)).isError).toBeUndefined();

  const moved = join(folder, "moved.txt");
  expect(
    (await host.call("move_file", { source: path, destination: moved })).isError,
  ).toBeUndefined();
  await host.call("edit_file", {
    path: moved,
    edits: [{ oldText: "ours", newText: "ours, edited" }],
  });
  expect(readFileSync(moved, "utf8")).toBe("ours, edited");
});

test("the shipped configuration leaves listings out, and reads outlast a restart under --lineage", async () => {
  const { folder, path, open } = project();
  const flags = [
    "--config",
    join(root, "examples/filesystem/proxy.yaml"),
    "--lineage",
    `chat-${randomUUID()}`,
  ];
  const first = await open(...flags);
  for (const name of ["list_directory", "directory_tree"]) await first.call(name, { path: folder });
  await first.call("get_file_info", { path });
  await read(first, path);
  writeFileSync(join(folder, "new.txt"), "");
  expect((await write(first, path)).isError).toBeUndefined();
  // What a write changed is stored just after its answer, and so before the next one.
  await first.client.listTools();
  process.kill(first.pid, "SIGKILL");

  const second = await open(...flags);
  expect((await write(second, join(folder, "other.txt"))).isError).toBeUndefined();
  writeFileSync(path, "theirs");
  expect(textOf(await write(second, path))).toContain('"ours" → "theirs"');
});

test("init writes a starter that runs, and a name that the server lacks is an error", async () => {
  const { state, server, open } = project();
  const init = () => cli(["proxy", "init", ...server], { cwd: state });
  expect(await init()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Wrote proxy.yaml"),
  });
  expect(await init()).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
  const file = join(state, "proxy.yaml");
  expect((await (await open("--config", file)).client.listTools()).tools.length).toBeGreaterThan(
    10,
  );

  writeFileSync(file, readFileSync(file, "utf8").replace("  write_file:", "  write_flie:"));
  await expect((await open("--config", file)).client.listTools()).rejects.toThrow(
    'no tool "write_flie"',
  );
});

test("shadow mode lets the write through, and the report names its cause", async () => {
  const { path, env, open } = project();
  const host = await open("--shadow");
  writeFileSync(path, '{"rows": [{"stock": 3}]}');
  await read(host, path);
  writeFileSync(path, '{"rows": [{"stock": 0}]}');
  expect((await write(host, path)).isError).toBeUndefined();
  const report = async (...flags) => (await cli(["proxy", "report", ...flags], { env })).stdout;
  expect(await report("--clear")).toMatch(
    /denied 1\.[\s\S]*write_file +changed +read_text_file +\/rows\/\*\/stock/,
  );
  expect(JSON.parse(await report("--json"))).toEqual({ writes: 0, wouldDeny: 0, causes: [] });
});

test("with no URL, proxies share one local service, which outlives the first and ends with the last", async () => {
  const { state, path, open } = project({});
  const config = join(state, "proxy.yaml");
  writeFileSync(config, "writes: { write_file: { approval: true } }");
  const [first, second] = await Promise.all([open(), open("--config", config)]);
  expect((await write(first, path)).isError).toBeUndefined();
  const consoleOf = (host) =>
    /console is at (\S+)\/console\/ and its key is in (.*)/.exec(host.stderr())?.slice(1);
  await expect.poll(() => consoleOf(second)).toEqual(consoleOf(first));
  await first.client.close();

  const [url, keyPath] = consoleOf(second);
  const admin = new Stillholds({ url, key: readFileSync(keyPath, "utf8").trim() });
  const writing = write(second, path);
  await expect.poll(second.stderr).toContain("waits for approval");
  const [, lineage, id] = /approvals\/(\S+)\/(\S+)/.exec(second.stderr());
  await admin.lineage(lineage).approvals.approve(id);
  expect((await writing).isError).toBeUndefined();

  await second.client.close();
  await expect
    .poll(() =>
      fetch(`${url}/health`).then(
        () => "up",
        () => "down",
      ),
    )
    .toBe("down");
});

test.skipIf(lacks(python, "a Python with the mcp package in STILLHOLDS_TEST_PYTHON"))(
  "Python's client is protected too",
  async () => {
    const { path, server, env } = project();
    const { stdout, stderr } = await run(
      python,
      [
        join(root, "test/proxy/python_host.py"),
        path,
        process.execPath,
        cliPath,
        "proxy",
        ...server,
      ],
      { env },
    );
    expect(stdout, stderr).toBe("True theirs\nFalse ours\n");
  },
);
