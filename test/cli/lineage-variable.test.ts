import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { programFor } from "#cli/commands/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService({ args: ["--cron-every", "1d"] });
const walk = (command) => [command, ...command.commands.flatMap(walk)];

test("every command that takes a lineage names STILLHOLDS_LINEAGE as its default", async () => {
  const checked = walk(await programFor()).filter((command) => {
    // These are about the whole service unless a lineage is typed.
    if (command.parent?.name() === "endpoints") return false;
    const option = command.options.find(({ long }) => long === "--lineage");
    const argument = command.registeredArguments.find(
      (each) =>
        each.name() === "lineage" ||
        (command.parent.name() === "lineage" && each.name() === "name"),
    );
    const where = `${command.parent?.name()} ${command.name()}`;
    if (option) expect(option.envVar, where).toBe("STILLHOLDS_LINEAGE");
    if (argument) {
      expect(argument.required, where).toBe(false);
      expect(command.helpInformation(), where).toContain("STILLHOLDS_LINEAGE");
    }
    return option ?? argument;
  });
  expect(checked.length).toBeGreaterThanOrEqual(19);
});

test("a command loads only the commands that share its first word", async () => {
  expect(walk(await programFor("check")).map((each) => each.name())).toEqual([
    "stillholds",
    "check",
  ]);
});

test("a command that could cover every lineage says when the variable narrowed it", async () => {
  const { run, lineage } = await shellOn(service);
  const narrowed = await run(["attempts", "list"]);
  expect(narrowed).toMatchObject({ code: 0, stdout: "No attempts.\n" });
  expect(narrowed.stderr).toContain(`only ${lineage.name} is asked`);
  expect(await run(["attempts", "list", "--lineage", ""])).toEqual({
    code: 0,
    stdout: "No attempt needs attention.\n",
    stderr: "",
  });
  expect((await run(["doctor"])).stdout).toContain("Checked 1 lineage and 0 sources");
  await service.stillholds.source("flags").put({ kind: "push" });
  expect((await run(["doctor", "--source", "flags"])).stdout).toContain(
    "Checked 0 lineages and 1 source",
  );
});

test("lineage export, delete and restore take the variable, but never in place of an empty name", async () => {
  const { run, lineage } = await shellOn(service);
  const file = join(tempFolder(), "export.jsonl");
  writeFileSync(file, (await run(["lineage", "export"])).stdout);
  expect((await run(["lineage", "delete", "", "--yes"])).code).toBe(2);
  expect((await run(["lineage", "delete", "--yes"])).stdout).toContain(
    `${lineage.name} is deleted`,
  );
  expect((await run(["lineage", "restore", file])).stdout).toContain(`${lineage.name} is restored`);
});

test("an MCP tool call that names no lineage gets the variable's", async () => {
  const { run } = await shellOn(service);
  const params = { name: "check_artifact", arguments: { id: "plan" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const { stdout } = await run(["mcp"], { input });
  expect(JSON.parse(stdout).result.structuredContent.holds).toBe(true);
});
