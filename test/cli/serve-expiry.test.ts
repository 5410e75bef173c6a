import { expect, test } from "vitest";
import { tempFolder } from "#test/support/cli.ts";
import { startService } from "#test/support/service.ts";

const ACTION = { effect: 1, target: "shop", operation: "refund", onceKey: "refund" };

test("--expire-after-idle reaches a lineage from before it, whose onceKey stays used", async () => {
  const data = tempFolder();
  async function serving(time, work) {
    const env = { STILLHOLDS_EXPIRE_AFTER_IDLE_MS: "2000" };
    const service = await startService({ data, env, args: ["--expire-after-idle", time] });
    try {
      await work(service.stillholds.lineage("order"));
    } finally {
      await service.stop();
    }
  }
  async function refund(lineage) {
    const plan = { id: "plan", kind: "plan", payload: 1, dependencies: [] };
    const { id, revision } = await lineage.artifacts.publish(plan);
    return lineage.gate({ artifact: { id, revision }, ...ACTION });
  }

  await serving("never", async (lineage) => {
    await lineage.leases.report((await refund(lineage)).leaseId, "done");
    expect((await lineage.status()).settings.expireAfterIdleMs).toBeUndefined();
    // Asking for the status ships nothing, so this waits for the lineage's last near alarm.
    await expect.poll(async () => (await lineage.status()).history.pending).toBe(0);
  });
  await serving("1s", async (lineage) => {
    await expect.poll(() => lineage.status().catch(({ code }) => code)).toBe("lineage_not_found");
    expect((await refund(lineage)).code).toBe("effect_already_used");
  });
});
