import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, tempFolder } from "#test/support/cli.ts";
import { startService } from "#test/support/service.ts";

const NAMES = Array.from({ length: 12 }, (_, index) => `order-${index}`);
const TERMS = {
  artifact: { id: "plan", revision: 1 },
  effect: 1,
  target: "shop",
  operation: "pay",
};

test("the number of databases can be raised, is remembered, and is never lowered in silence", async () => {
  const data = tempFolder();
  async function serving(count, work) {
    const service = await startService({ data, args: count ? ["--history-databases", count] : [] });
    try {
      return await work(service);
    } finally {
      await service.stop();
    }
  }
  async function order({ stillholds }, name) {
    const lineage = stillholds.lineage(name);
    await lineage.artifacts.publish({ id: "plan", kind: "plan", payload: 1, dependencies: [] });
    await lineage.gate({ ...TERMS, reference: "sale" });
    await lineage.history().next();
  }
  const search = async ({ env }) => {
    const { code, stdout } = await cli(["explain", "--reference", "sale", "--json"], { env });
    return { code, ...JSON.parse(stdout) };
  };

  await serving(undefined, (service) => order(service, "first"));
  await serving("3", (service) => Promise.all(NAMES.map((name) => order(service, name))));
  const files = readdirSync(join(data, "d1"), { recursive: true });
  expect(files.filter((name) => /[0-9a-f]{64}\.sqlite$/.test(name))).toHaveLength(3);
  const whole = await serving(undefined, search);
  expect([whole.code, whole.decisions.length, whole.unaskedDatabases]).toEqual([0, 13, undefined]);
  await expect(serving("2")).rejects.toThrow("keeps history in 3 databases");
  await expect(serving("101")).rejects.toThrow("from 1 to 100");

  const note = join(data, "d1", "history-databases");
  writeFileSync(note, "three");
  await expect(serving(undefined)).rejects.toThrow("must hold the number");
  rmSync(note);
  await serving(undefined, async (service) => {
    const part = await search(service);
    expect([part.code, part.unaskedDatabases]).toEqual([1, [2, 3]]);
    expect(part.decisions.length).toBeLessThan(13);
    const doctor = await cli(["doctor", "--lineage", "first"], { env: service.env });
    expect([doctor.code, doctor.stdout]).toEqual([
      1,
      expect.stringContaining("--history-databases 3"),
    ]);
  });
}, 240_000);
