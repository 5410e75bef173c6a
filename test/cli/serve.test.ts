import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/index.ts";
import { cli, run, tempFolder } from "#test/support/cli.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

async function started(options) {
  const service = await startService(options);
  onTestFinished(() => service.stop());
  return service;
}

/** The live processes with these ids, or with this parent. */
async function processes(isWanted) {
  const { stdout } = await run("ps", ["-A", "-o", "pid=,ppid=,stat=,comm="]);
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  return rows
    .map(([pid, parent, state, name]) => ({
      pid: Number(pid),
      parent: Number(parent),
      state,
      name,
    }))
    .filter((each) => !each.state.startsWith("Z") && isWanted(each));
}
const childrenOf = (service) => processes(({ parent }) => parent === service.child.pid);

test("it makes an admin key, says where, and keeps key and data across a restart", async () => {
  const data = join(tempFolder(), "with space ü");
  const options = { data, env: { STILLHOLDS_ADMIN_KEY: "" } };
  const first = await started(options);
  const keyFile = join(data, "admin-key");
  const key = readFileSync(keyFile, "utf8").trim();
  await expect.poll(first.output).toContain(keyFile);
  expect(first.output()).not.toContain(key);
  expect(statSync(keyFile).mode & 0o077).toBe(0);
  const admin = new Stillholds({ url: first.url, key });
  const agent = await admin.keys.create({ name: "agent", scopes: ["read"] });
  await admin.lineage("kept").facts.set("policy", { value: "v1" });
  await first.stop();

  rmSync(join(data, "d1", "applied-migrations"));
  const { url } = await started(options);
  for (const each of [key, agent.key]) {
    expect(
      (await new Stillholds({ url, key: each }).lineage("kept").facts.get("policy")).value,
    ).toBe("v1");
  }
});

test.each([
  ["SIGTERM", 0],
  ["SIGINT", 0],
  ["SIGKILL", null],
])("%s leaves no process, and the port and folder free", async (signal, code) => {
  const data = tempFolder();
  const service = await started({ data });
  const children = await childrenOf(service);
  expect(children.map(({ name }) => name).join()).toContain("workerd");
  expect(await service.stop(signal)).toBe(code);
  await expect
    .poll(() => processes(({ pid }) => children.some((child) => child.pid === pid)))
    .toEqual([]);
  expect((await started({ data, port: new URL(service.url).port })).url).toBe(service.url);
});

test("it exits 1 if workerd dies, and does not stay up serving nothing", async () => {
  const service = await started();
  process.kill(
    (await childrenOf(service)).find(({ name }) => name.includes("workerd")).pid,
    "SIGKILL",
  );
  expect((await service.exited)[0]).toBe(1);
  await expect.poll(service.output).toContain("workerd ended unexpectedly");
});

test("a folder or a port in use, and bad options, are named", async () => {
  const service = await started();
  for (const [args, said] of [
    [["--port", "0", "--data", service.data], "Another stillholds serve is using"],
    [["--port", new URL(service.url).port, "--data", tempFolder()], "is in use"],
    [["--port", "http"], "0 to 65535"],
    [["--cron-every", "5"], "such as 500ms"],
    [["--data", join(service.data, ".gitignore")], "as the data folder"],
  ]) {
    expect(await cli(["serve", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(said),
    });
  }
});

test("--existing goes on from a folder that was served, and makes no other", async () => {
  const data = join(tempFolder(), "data");
  expect(await cli(["serve", "--existing", "--port", "0", "--data", data])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("name its folder with --data"),
  });
  expect(existsSync(data)).toBe(false);
  const first = await started({ data });
  await first.stillholds.lineage("orders").facts.set("limit", { value: 1 });
  await first.stop();
  const { stillholds } = await started({ data, args: ["--existing"] });
  expect(await stillholds.lineage("orders").facts.get("limit")).toMatchObject({ value: 1 });
});

test("a data folder written by a newer version is refused, untouched", async () => {
  const data = tempFolder();
  await (await started({ data })).stop();
  appendFileSync(join(data, "d1", "applied-migrations"), "9999_from_the_future.sql\n");
  const contents = () =>
    readdirSync(data, { recursive: true }).map((name) => [
      name,
      statSync(join(data, name)).mtimeMs,
    ]);
  const before = contents();
  const env = { STILLHOLDS_ADMIN_KEY: ADMIN_KEY };
  expect(await cli(["serve", "--port", "0", "--data", data], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("newer version"),
  });
  expect(contents()).toEqual(before);
});

test("over real HTTP an oversized body is refused before it is sent, and Cron cannot be fired", async () => {
  const { url } = await started();
  const status = await new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${ADMIN_KEY}`, "content-length": 2 ** 31 };
    const upload = request(
      `${url}/v1/lineages/a/observations`,
      { method: "POST", headers },
      (response) => {
        resolve(response.statusCode);
        upload.destroy();
      },
    );
    upload.on("error", reject).write("{");
  });
  expect(status).toBe(413);
  expect((await fetch(`${url}/cdn-cgi/handler/scheduled`)).status).toBe(404);
});

test("the demo tells its story, exits 0 and cleans up", async () => {
  const folder = tempFolder();
  const { code, stdout } = await cli(["demo"], { env: { TMPDIR: folder } });
  expect(stdout).toContain('"policy" changed from v12 to v13');
  expect(stdout).toContain('void: "order" changed: /balance 900 → 12');
  expect(stdout).not.toContain("✗");
  expect(code).toBe(0);
  expect(
    readdirSync(folder).filter(
      (name) => name.startsWith("stillholds") && existsSync(join(folder, name)),
    ),
  ).toEqual([]);
});
