import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "#test/support/cli.ts";
import { startService } from "#test/support/service.ts";
import { effect, refundCase, SERVE, startNetwork } from "#test/support/shop.ts";
import { durableTarget } from "#test/support/targets.ts";

test("the service is killed with an attempt at each step: every one recovers to one effect", async () => {
  const data = tempFolder();
  const [target, network] = await Promise.all([durableTarget(), startNetwork()]);
  let service = await startService({ ...SERVE, data });
  onTestFinished(() => Promise.all([service.stop(), target.close(), network.close()]));

  const never = new Promise(() => {});
  const stuck = (shop, lease, step) =>
    new Promise((reached) => {
      shop.order.link = (pass) =>
        step(pass)
          .then(reached)
          .then(() => never);
      shop
        .clientOf({ retries: 0 })
        .attempts.execute(lease, shop.proof(lease))
        .catch(() => {});
    });
  const steps = {
    acquired: async () => {},
    "before the target": (shop, lease) => stuck(shop, lease, async () => {}),
    "after the commit": (shop, lease) => stuck(shop, lease, (pass) => pass()),
    recorded: (shop, lease) => shop.execute(lease),
  };
  const cases = [];
  for (const [step, reach] of Object.entries(steps)) {
    const shop = await refundCase(service, network.connect(await target.newOrder()), "service");
    const lease = await shop.lease();
    cases.push({ step, shop, lease, before: await reach(shop, lease) });
  }

  await service.stop("SIGKILL");
  service = await startService({ ...SERVE, data });

  for (const { step, shop, lease, before } of cases) {
    const { attempts } = shop.clientOf({ url: service.url });
    const found = await attempts.find(lease.id);
    const done = found
      ? await attempts.recover(found.attempt, { resend: { effect, token: '"41"' } })
      : await attempts.execute(lease, shop.proof(lease));
    expect([step, done.state, await shop.order.effects()]).toEqual([step, "committed", 1]);
    if (step === "recorded") expect(done.receipt).toEqual(before.receipt);
  }
});
