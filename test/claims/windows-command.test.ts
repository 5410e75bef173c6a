import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, run, tempFolder } from "#test/support/cli.ts";
import { checkout } from "#test/support/repository.ts";

// This is no run on Windows. The process only says that it is there, and a script stands in for cmd.exe.
test.skipIf(process.platform === "win32")(
  "on Windows, npm starts through cmd.exe with its arguments quoted",
  async () => {
    const folder = checkout(tempFolder());
    folder.write({ "npm.cmd": "", "cmd.exe": '#!/bin/sh\nprintf "%s\\n" "$@" > asked\n' });
    for (const name of ["npm.cmd", "cmd.exe"]) chmodSync(join(folder.cwd, name), 0o755);
    const program = `
    const { evaluatePredicates } = await import(${JSON.stringify(join(root, "dist/claims.js"))});
    Object.defineProperty(process, "platform", { value: "win32" });
    const predicate = { type: "command_exit_code", command: ["npm", "run", "a & b"] };
    console.log((await evaluatePredicates([[predicate]], { allowCommands: true }))[0].result);`;
    const env = { PATH: folder.cwd, PATHEXT: ".cmd", comspec: join(folder.cwd, "cmd.exe") };
    const { stdout } = await run(process.execPath, ["--input-type=module", "-e", program], {
      cwd: folder.cwd,
      env,
    });
    expect(stdout).toBe("PASS\n");
    expect(folder.read("asked")).toContain('npm.cmd" "run" "a & b"');
  },
);
