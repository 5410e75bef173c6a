import { expect, test } from "vitest";
import { importClaims, renderRules, scanRules } from "#claims/index.ts";
import { repository } from "#test/support/repository.ts";

const KEYS = "export function rotateKeys() {}\n";
const RULE = "Never log card numbers, least of all in `lib/keys.ts`.\n";
const RENAME = { "lib/keys.ts": null, "lib/secrets.ts": KEYS };

async function scanned(rules = RULE, accept = true) {
  const repo = repository({ "CLAUDE.md": rules, "lib/keys.ts": KEYS });
  if (accept) await importClaims((await scanRules(repo)).proposals, repo);
  repo.commit();
  const hook = async () =>
    (await repo.cli(["hook", "claude-code"], { input: JSON.stringify({ cwd: repo.cwd }) })).stdout;
  return { ...repo, hook, render: async () => (await renderRules("CLAUDE.md", repo)).text };
}

test.each([RULE, "See `lib/keys.ts`.\n"])(
  "a rename that corrects %j passes, and is watched on",
  async (rule) => {
    const repo = await scanned(rule);
    const corrected = rule.replace("keys", "secrets");
    repo.commit({ ...RENAME, "CLAUDE.md": corrected });
    expect(await repo.only()).toMatchObject({ state: "valid", text: corrected.trim() });
    expect([await repo.hook(), await repo.render(), (await scanRules(repo)).proposals]).toEqual([
      "",
      corrected,
      [],
    ]);
    repo.commit({ "lib/secrets.ts": null });
    expect(await repo.state()).toBe("stale");
  },
);

test("correcting the sentence later ends a recorded staleness, and a wrong correction does not", async () => {
  const repo = await scanned();
  repo.commit(RENAME);
  expect(await repo.state({ write: true })).toBe("stale");
  repo.commit({ "CLAUDE.md": RULE.replace("keys", "vault") });
  expect(await repo.state()).toBe("stale");
  repo.commit({ "CLAUDE.md": RULE.replace("keys", "secrets") });
  expect(await repo.state()).toBe("valid");
});

test("a claim goes with its sentence to another file, and is retired with it", async () => {
  const repo = await scanned();
  repo.commit({ "CLAUDE.md": "Be kind.\n", "AGENTS.md": RULE });
  expect(await repo.only()).toMatchObject({ state: "valid", source: { path: "AGENTS.md" } });
  repo.commit({ ...RENAME, "AGENTS.md": null });
  expect([(await repo.check()).ok, await repo.state(), await repo.hook()]).toEqual([
    true,
    "invalidated",
    "",
  ]);
});

test("a claim on a sentence that is not committed yet holds", async () => {
  const repo = await scanned("Be kind.\n", false);
  repo.write({ "CLAUDE.md": RULE });
  await importClaims((await scanRules(repo)).proposals, repo);
  expect(await repo.state()).toBe("valid");
});

test("a claim of one's own stays stale, but the hook does not quote its deleted sentence", async () => {
  const repo = await scanned("Keys rotate daily.\n", false);
  await repo.add(
    { type: "file_exists", path: "lib/keys.ts" },
    { text: "Keys rotate daily.", source: "CLAUDE.md:1" },
  );
  repo.commit({ ...RENAME, "CLAUDE.md": "Be kind.\n" });
  expect([await repo.state(), await repo.hook()]).toEqual(["stale", ""]);
});

test("a function that moved to another file still exists, unless its sentence names the file", async () => {
  const repo = await scanned("Call `rotateKeys()`.\n\n`lib/keys.ts` has `rotateKeys()`.\n");
  repo.commit({ "lib/keys.ts": "", "lib/rotate.ts": KEYS });
  expect(await repo.byText()).toEqual({
    "Call `rotateKeys()`.": "valid",
    "`lib/keys.ts` has `rotateKeys()`.": "stale",
  });
  repo.commit({ "lib/rotate.ts": null });
  expect(await repo.state()).toBe("stale,stale");
});

test("render keeps a rule whose reference moved, and a prohibition whose reference is gone", async () => {
  const repo = await scanned(`${RULE}\nStart at \`lib/keys.ts\`.\n`);
  repo.commit(RENAME);
  const note = "[lib/keys.ts is now lib/secrets.ts]";
  expect(await repo.render()).toBe(`${note} ${RULE}\n${note} Start at \`lib/keys.ts\`.\n`);
  repo.commit({ "lib/secrets.ts": null });
  expect((await repo.render()).trim()).toBe(`[possibly outdated] ${RULE.trim()}`);
});

test("the hook reports dead names with no store, also in uncommitted work", async () => {
  const repo = await scanned(RULE, false);
  expect(await repo.hook()).toBe("");
  repo.write(RENAME);
  expect(await repo.hook()).toMatch(
    /CLAUDE.md:1: the path lib\/keys.ts no longer exists.*It is now lib\/secrets.ts/,
  );
});

test("the hook does not tell the agent to drop a rule whose file only moved", async () => {
  const repo = await scanned();
  repo.commit(RENAME);
  const notice = await repo.hook();
  expect(notice).toContain("It is now lib/secrets.ts");
  expect(notice).not.toContain("no longer hold");
});

test("rewording a sentence does not revive its dead name in a clone without history", async () => {
  const repo = await scanned("Always call `rotateKeys()` before you deploy the shop.\n");
  repo.commit({
    "lib/keys.ts": "",
    "CLAUDE.md": "Always call `rotateKeys()` just before you deploy the shop.\n",
  });
  expect(await repo.clone("--depth=1").state()).toBe("stale");
});
