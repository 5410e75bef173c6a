import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockDataFolder } from "#cli/commands/serve/lock.ts";
import { witnessFolder } from "#cli/commands/serve/witness.ts";
import { tempFolder } from "#test/support/cli.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

const copy = (from, to) => cpSync(from, to, { recursive: true, preserveTimestamps: true });

/** A served folder as the witness sees it, without a service. */
function folders() {
  const root = tempFolder();
  const [data, backup, state] = ["data", "backup", "state"].map((name) => join(root, name));
  vi.stubEnv("XDG_STATE_HOME", state);
  onTestFinished(() => vi.unstubAllEnvs());
  function start(folder, told) {
    const witness = witnessFolder(folder, told);
    mkdirSync(join(folder, "d1"), { recursive: true });
    witness.mark(true);
    return { ...witness, stop: () => witness.mark(false) };
  }
  return { data, backup, start, loseWitness: () => rmSync(state, { recursive: true }) };
}

test("an older copy is refused, at another path and over the same one", () => {
  const { data, backup, start, loseWitness } = folders();
  start(data).stop();
  copy(data, backup);
  start(data).stop();
  for (const told of [undefined, "moved"])
    expect(() => start(backup, told)).toThrow("is an older copy");
  copy(backup, data);
  expect(() => start(data)).toThrow("is an older copy");
  loseWitness();
  expect(() => start(data)).toThrow("may be an older copy");
  const { restoreId } = start(data, "restored");
  expect([restoreId, start(data).restoreId]).toEqual([expect.any(String), restoreId]);
});

test("a kill needs nothing, and a copy from before the kill is doubted", () => {
  const { data, backup, start } = folders();
  start(data);
  start(data);
  copy(data, backup);
  expect(() => start(backup)).toThrow("may be an older copy");
});

test("a moved folder opens, with --moved if nothing vouches for it", () => {
  const { data, backup, start, loseWitness } = folders();
  start(data);
  renameSync(data, backup);
  start(backup).stop();
  copy(backup, data);
  start(data).stop();
  loseWitness();
  rmSync(backup, { recursive: true });
  copy(data, backup);
  expect(() => start(backup)).toThrow("pass --moved once");
  expect(start(backup, "moved").restoreId).toBeUndefined();
  start(backup);
});

test("a folder without marks opens, unless it has replaced a marked one", () => {
  const { data, start } = folders();
  mkdirSync(join(data, "d1"), { recursive: true });
  start(data).stop();
  rmSync(join(data, "marks"), { recursive: true });
  expect(() => start(data)).toThrow("may be an older copy");
  rmSync(data, { recursive: true });
  start(data);
});

test("the lock follows the folder, whatever path leads to it", async () => {
  const root = tempFolder();
  const [data, link, renamed] = ["data", "link", "renamed"].map((name) => join(root, name));
  mkdirSync(data);
  symlinkSync(data, link);
  const unlock = await lockDataFolder(data);
  await expect(lockDataFolder(link)).rejects.toThrow("Another stillholds serve");
  // Like a bind mount, this gives the same folder another real path.
  renameSync(data, renamed);
  await expect(lockDataFolder(renamed)).rejects.toThrow("Another stillholds serve");
  expect(readdirSync(renamed)).toEqual([]);
  unlock();
  (await lockDataFolder(renamed))();
});

test.each(["1", "3"])(
  "no used onceKey passes when the objects, or the whole folder, are put back, with %s of D1",
  async (count) => {
    const [data, backup] = [tempFolder(), tempFolder()];
    async function serving(work, args = []) {
      const service = await startService({ data, args: ["--history-databases", count, ...args] });
      try {
        return await work(service.stillholds.lineage("refunds"));
      } finally {
        await service.stop();
      }
    }
    const terms = {
      artifact: { id: "plan", revision: 1 },
      effect: 40,
      target: "shop",
      operation: "refund",
    };
    async function refund(lineage) {
      const { code = "allowed" } = await lineage.gate({ ...terms, onceKey: "refund" });
      await lineage.history().next();
      return code;
    }
    function putBack(part) {
      rmSync(join(data, part), { recursive: true });
      copy(join(backup, part), join(data, part));
    }
    await serving((lineage) =>
      lineage.artifacts.publish({ id: "plan", kind: "plan", payload: 1, dependencies: [] }),
    );
    copy(data, backup);
    expect(await serving(refund)).toBe("allowed");

    putBack("do");
    expect(await serving(refund)).toBe("lineage_faulted");
    putBack("");
    await expect(serving(refund)).rejects.toThrow("is an older copy");
    expect(await serving(refund, ["--restored"])).toBe("lineage_faulted");
  },
  240_000,
);

test("after a restore, doctor and the lists name the objects that nobody has asked yet", async () => {
  const data = tempFolder();
  const first = await startService({ data });
  onTestFinished(() => first.stop());
  await first.stillholds.source("policy").put({ kind: "push" });
  await first.stillholds.source("policy").observe({ key: "limit", value: 1 });
  await first.stillholds.source("policy").history().next();
  await first.stillholds.lineage("refunds").facts.observe({ key: "order", value: 1 });
  await first.stillholds.lineage("refunds").history().next();
  await first.stop();

  const { stillholds, url, stop } = await startService({ data, args: ["--restored"] });
  onTestFinished(() => stop());
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const troubled = async () =>
    (await (await fetch(`${url}/v1/lineages?only=troubled`, { headers })).json()).lineages;
  expect(await troubled()).toMatchObject([{ name: "refunds", faulted: true }]);
  expect((await stillholds.operations.doctor()).problems).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ code: "source_suspect", source: "policy" }),
      expect.objectContaining({ code: "lineage_faulted", lineage: "refunds" }),
    ]),
  );
  await stillholds.lineage("refunds").recover();
  await expect.poll(troubled).toEqual([]);
}, 240_000);
