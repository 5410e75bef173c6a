import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { invalidateClaim, renderRules, supersedeClaim } from "#claims/index.ts";
import { demoClaims } from "#cli/demo/claims-story.ts";
import { cli, root, run, tempFolder } from "#test/support/cli.ts";
import { paths, repository } from "#test/support/repository.ts";

const unchecked = { type: "command_exit_code", command: ["true"] };

/** A repository whose claim on that line of CLAUDE.md has gone stale. */
async function broken(rules, line, text = "Auth uses JWTs") {
  const repo = repository({ "CLAUDE.md": rules, auth: "jwt" });
  const { id } = await repo.add(paths("auth"), { text, source: `CLAUDE.md:${line}` });
  repo.commit({ auth: "cookie" });
  return { ...repo, id, render: () => renderRules("CLAUDE.md", repo) };
}

describe("render", () => {
  test.each([
    [
      "in a paragraph",
      "Be kind. Auth uses\n`a. B` JWTs. Use v1.2 now.\n",
      2,
      "Be kind. Use v1.2 now.\n",
    ],
    ["at a line's end", "Be kind. **Auth uses JWTs.**\n", 1, "Be kind.\n"],
    ["as a paragraph", "# A\n\nAuth uses JWTs.\n\nBe kind.\n", 3, "# A\n\nBe kind.\n"],
    ["as a list item", "- One\r\n- Auth uses JWTs\r\n- Two\r\n", 2, "- One\r\n- Two\r\n"],
    ["in a quotation", "> Auth uses\n> JWTs. Be kind.\n", 1, "> Be kind.\n"],
    [
      "as a table row",
      "| a | b |\n|---|---|\n| auth | JWTs |\n| db | pg |\n",
      3,
      "| a | b |\n|---|---|\n| db | pg |\n",
    ],
    ["as a line of code", "```sh\nmake jwts\nmake test\n```\n", 2, "```sh\nmake test\n```\n"],
    ["in other words", "Be kind. Send JWTs in a header.\n", 1, "Be kind.\n"],
    ["twice", "Auth uses JWTs.\n\n# B\n\nAuth uses JWTs. Be kind.\n", 1, "# B\n\nBe kind.\n"],
    ["on another line than given", "Be kind.\n\nAuth uses JWTs.\n", 1, "Be kind.\n\n"],
  ])("a stale sentence %s is left out", async (_, rules, line, expected) => {
    expect((await (await broken(rules, line)).render()).text).toBe(expected);
  });

  test("sentences are found after they move, and suspect ones are marked", async () => {
    const repo = await broken("- Auth uses JWTs.\n- The build passes.\n- Be kind.\n", 1);
    await repo.add(unchecked, { text: "The build passes", source: "CLAUDE.md:2" });
    repo.commit({
      "CLAUDE.md": "- New rule.\n- Be kind.\n- The build passes. Auth uses\n  JWTs.\n",
    });
    expect(await repo.cli(["render", "CLAUDE.md"])).toEqual({
      code: 0,
      stdout: "- New rule.\n- Be kind.\n- [unverified] The build passes.\n",
      stderr: "",
    });
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("a reworded sentence is marked, and one that is gone is reported", async () => {
    const repo = await broken("Auth uses JWTs in every request.\n", 1);
    repo.write({ "CLAUDE.md": "Auth uses cookies in every request.\n" });
    expect((await repo.render()).text).toBe(
      "[possibly outdated] Auth uses cookies in every request.\n",
    );
    repo.write({ "CLAUDE.md": "Be kind.\n" });
    expect(await repo.render()).toMatchObject({ text: "Be kind.\n", unplaced: [{ id: repo.id }] });
  });

  test("a retired claim hides its sentence, unless a newer claim stands for it", async () => {
    const repo = await broken("Auth uses JWTs.\n", 1);
    const { id } = await repo.add(paths("auth"), { text: "Auth uses JWTs", source: "CLAUDE.md:1" });
    expect((await repo.render()).text).toBe("");
    await supersedeClaim(repo.id, id, repo);
    expect((await repo.render()).text).toBe("Auth uses JWTs.\n");
    await invalidateClaim(id, repo);
    expect((await repo.render()).text).toBe("");
  });

  test.each([{ link: "AGENTS.md" }, "@AGENTS.md\n"])(
    "CLAUDE.md as %j is followed",
    async (content) => {
      const repo = repository({
        "CLAUDE.md": content,
        "AGENTS.md": "Auth uses JWTs. Be kind.\n",
        auth: "jwt",
      });
      await repo.add(paths("auth"), { text: "Auth uses JWTs", source: "AGENTS.md:1" });
      repo.commit({ auth: "cookie" });
      expect((await renderRules("CLAUDE.md", repo)).text).toBe("Be kind.\n");
    },
  );

  test("a file outside the repository is not printed", async () => {
    const other = repository({ "secret.md": "secret" });
    const repo = await broken("Auth uses JWTs.\n", 1);
    repo.write({ "out.md": { link: join(other.cwd, "secret.md") }, "CLAUDE.md": "@out.md\n" });
    expect((await repo.render()).text).toBe("@out.md\n");
    await expect(renderRules("out.md", repo)).rejects.toThrow("leads out");
  });
});

describe("the Claude Code hook", () => {
  const hook = (cwd) =>
    cli(["hook", "claude-code"], {
      input: JSON.stringify({ hook_event_name: "SessionStart", cwd }),
    });
  const told = async (cwd) => {
    const { code, stdout } = await hook(cwd);
    const { hookEventName, additionalContext } = JSON.parse(stdout).hookSpecificOutput;
    expect([code, hookEventName]).toEqual([0, "SessionStart"]);
    return additionalContext;
  };

  test("it is silent until a rule stops holding, even in uncommitted work", async () => {
    const silence = { code: 0, stdout: "", stderr: "" };
    expect(await hook(tempFolder())).toEqual(silence);
    const repo = repository({ "CLAUDE.md": "Auth uses JWTs.\n", auth: "jwt" });
    await repo.add(paths("auth"), { text: "Auth uses JWTs", source: "CLAUDE.md:1" });
    repo.commit();
    expect(await hook(repo.cwd)).toEqual(silence);
    repo.write({ auth: "cookie" });
    expect(await told(repo.cwd)).toMatch(
      /no longer hold.*\n- "Auth uses JWTs" \(CLAUDE.md:1\): 1 file changed/,
    );
    expect(repo.git("status", "--porcelain")).toBe("M auth");
  });

  test("it owns up to what it could not check", async () => {
    const repo = repository({ a: "" });
    const { id } = await repo.add(unchecked);
    expect(await told(repo.cwd)).toContain("could not be checked");
    repo.write({ [`.stillholds/claims/${id}.json`]: "" });
    expect(await told(repo.cwd)).toContain("is damaged");
  });
});

test("the prompt example runs", async () => {
  const { code, stdout, stderr } = await run(process.execPath, [
    join(root, "examples/prompt-assembly.mjs"),
  ]);
  expect([code, stderr]).toEqual([0, ""]);
  const [before, after] = stdout.split("After");
  expect(before).toContain("Refunds are capped at 100 EUR.");
  expect(after).not.toContain("- Refunds are capped");
  expect(after).toContain("- Answer in the customer's language.");
});

test("the demo notices the swap", async () => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const worked = await demoClaims();
  const story = write.mock.calls.join("");
  write.mockRestore();
  expect(worked).toBe(true);
  expect(story).toMatch(/1 valid.*stale .* Auth uses JWTs.*src\/auth\/verify.ts/s);
});
