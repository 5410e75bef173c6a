import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cliPath, run as runProgram, tempFolder } from "#test/support/cli.ts";
import { lacksTofu, tofu } from "#test/support/needs.ts";
import { keyOf } from "#test/support/requests.ts";
import { sharedService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService();
const PRINT = ["--", process.execPath, "-p", "fs.readFileSync(process.argv[1], 'utf8')"];
const APPLY = ["--file", "tfplan", ...PRINT, "tfplan"];

/** A shell in a folder that holds `tfplan`, with a temporary folder of its own for the copies. */
async function workspace() {
  const shell = await shellOn(service);
  const [cwd, copies] = [tempFolder(), tempFolder()];
  const write = (text, name = "tfplan") => writeFileSync(join(cwd, name), text);
  write("reviewed");
  const run = (args, env) => shell.run(args, { cwd, env: { TMPDIR: copies, ...env } });
  const approver = { STILLHOLDS_KEY: await keyOf(service, "manager", ["read", "approve"]) };
  return {
    ...shell,
    ...{ cwd, copies, write, run },
    asApprover: (...args) => run(["approvals", ...args], approver),
    /** Starts a gate that waits for approval, and resolves once it does. */
    async waiting(...args) {
      const gate = [cliPath, "gate", "plan@1", "--ask", "--wait", "5m", ...args];
      const env = { ...process.env, ...shell.env, TMPDIR: copies };
      const child = spawn(process.execPath, gate, { cwd, env });
      onTestFinished(() => void child.kill());
      const said = { stdout: "", stderr: "" };
      const ended = once(child, "close").then(([code, signal]) => ({ ...said, code, signal }));
      const id = await new Promise((resolve, reject) => {
        for (const name of ["stdout", "stderr"]) {
          child[name].on("data", (text) => {
            said[name] += text;
            const [found] = /apr_\w+(?=\.\n)/.exec(said.stderr) ?? [];
            if (found) resolve(found);
          });
        }
        ended.then(() => reject(new Error(said.stderr)));
      });
      return { id, child, ended };
    },
  };
}

test("only the published content passes, and leaving out --file does not help", async () => {
  const { run, write, copies } = await workspace();
  await run(["publish", "apply", "--on", "policy@1", ...APPLY]);
  write("swapped");
  for (const args of [APPLY, [...PRINT, "tfplan"]]) {
    expect(await run(["gate", "apply@1", ...args])).toMatchObject({
      code: 77,
      stdout: "",
      stderr: expect.stringContaining("effect_not_authorized"),
    });
  }
  write("reviewed");
  expect((await run(["gate", "apply@1", ...APPLY.with(1, "./tfplan")])).stdout).toBe("reviewed\n");
  expect(readdirSync(copies)).toEqual([]);
});

test("a lease binds a file too", async () => {
  const { run, write } = await workspace();
  const id = (await run(["lease", "plan@1", ...APPLY])).stdout.trim();
  write("swapped");
  expect((await run(["gate", id, ...APPLY])).stderr).toContain("effect_mismatch");
});

test("a swap after the allow does not reach the command, however it names the file", async () => {
  const { run } = await workspace();
  const script = `fs.writeFileSync("tfplan", "swapped");
    process.argv.slice(1).map((word) => fs.readFileSync(word.replace(/^.*[=@]/, ""))).join()`;
  const command = [process.execPath, "-p", script, "--", "./tfplan", "--plan=tfplan", "@tfplan"];
  expect((await run(["gate", "plan@1", "--file", "tfplan", "--", ...command])).stdout).toBe(
    "reviewed,reviewed,reviewed\n",
  );
});

test("a file that cannot be bound is refused before the gate is asked", async () => {
  const { run, lineage, copies } = await workspace();
  for (const [args, said] of [
    [["--file", "tfplan", "--", "sh", "-c", "cat tfplan"], "No argument of the command is tfplan"],
    [["--file", "gone", "--", "cat", "gone"], "Cannot bind gone"],
    [["--file", ".", "--", "ls", "."], "not a regular file"],
    [["--effect", "1", ...APPLY], "must be an object"],
  ])
    expect(await run(["gate", "plan@1", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(said),
    });
  expect((await lineage.leases.list().next()).done).toBe(true);
  expect(readdirSync(copies)).toEqual([]);
});

describe("gate --wait", () => {
  test("runs the content that was approved, though the file is swapped during the wait", async () => {
    const { write, waiting, asApprover } = await workspace();
    const { id, ended } = await waiting(...APPLY);
    write("reviewed", "seen");
    write("swapped");
    expect((await asApprover("approve", id, "--file", "tfplan")).stderr).toContain("not approved");
    expect((await asApprover("approve", id, "--file", "seen")).code).toBe(0);
    expect(await ended).toMatchObject({ code: 0, stdout: "reviewed\n" });
  });

  test("starts nothing if the copy itself was changed", async () => {
    const { copies, waiting, asApprover } = await workspace();
    const { id, ended } = await waiting(...APPLY);
    const copy = join(copies, readdirSync(copies)[0], "0/tfplan");
    chmodSync(copy, 0o600);
    writeFileSync(copy, "swapped");
    await asApprover("approve", id);
    expect(await ended).toMatchObject({ code: 126, stdout: "" });
  });

  test.each([
    ["approval_refused", ({ asApprover }, id) => asApprover("reject", id)],
    ["artifact_stale", ({ lineage }) => lineage.facts.set("policy", { value: 2 })],
  ])("ends with %s, and runs nothing", async (code, happen) => {
    const space = await workspace();
    const { id, ended } = await space.waiting(...APPLY);
    await happen(space, id);
    expect(await ended).toMatchObject({
      code: 77,
      stdout: "",
      stderr: expect.stringContaining(code),
    });
  });

  test("leaves no copy when it is interrupted", async () => {
    const { copies, waiting } = await workspace();
    const { child, ended } = await waiting(...APPLY);
    expect(readdirSync(copies)).toHaveLength(1);
    child.kill("SIGINT");
    expect((await ended).signal).toBe("SIGINT");
    expect(readdirSync(copies)).toEqual([]);
  });

  test("gives up in time, and a later approval does not cover another content", async () => {
    const { run, write, asApprover } = await workspace();
    const gate = (...more) => run(["gate", "plan@1", "--ask", ...more, ...APPLY]);
    const { code, stderr } = await gate("--wait", "200ms");
    expect([code, stderr]).toEqual([77, expect.stringContaining("once it is approved")]);
    await asApprover("approve", /apr_\w+/.exec(stderr)[0]);
    write("swapped");
    expect(await gate()).toMatchObject({ code: 77, stdout: "" });
    write("reviewed");
    expect((await gate("--wait", "1s", "--read", "policy=v1")).stderr).toContain("would be old");
    expect(await gate()).toMatchObject({ code: 0, stdout: "reviewed\n" });
  });
});

describe.skipIf(lacksTofu())("OpenTofu", () => {
  test("a swapped plan is not applied, and the published one is, once", async () => {
    const { run, write, cwd } = await workspace();
    const own = async (...args) => {
      const { code, stdout, stderr } = await runProgram(tofu, args, { cwd });
      expect(code, stderr).toBe(0);
      return stdout;
    };
    // terraform_data is built in, so no provider is downloaded.
    write(
      `variable "replicas" {}
       resource "terraform_data" "app" { input = var.replicas }
       output "replicas" { value = terraform_data.app.output }`,
      "main.tf",
    );
    await own("init");
    await own("plan", "-var", "replicas=3", "-out", "three");
    await own("plan", "-var", "replicas=0", "-out", "none");
    const use = (plan) => copyFileSync(join(cwd, plan), join(cwd, "tfplan"));
    const apply = ["--file", "tfplan", "--", tofu, "apply", "tfplan"];
    const gate = () => run(["gate", "apply@1", "--once-key", "apply", ...apply]);

    use("three");
    expect((await run(["publish", "apply", "--on", "policy@1", ...apply])).code).toBe(0);
    use("none");
    expect((await gate()).code).toBe(77);
    expect(readdirSync(cwd)).not.toContain("terraform.tfstate");
    use("three");
    expect((await gate()).code).toBe(0);
    expect(JSON.parse(await own("output", "-json")).replicas.value).toBe("3");
    expect((await gate()).stderr).toContain("effect_already_used");
  });
});
