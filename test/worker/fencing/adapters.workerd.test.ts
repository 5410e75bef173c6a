import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { listedTarget } from "#core/fencing/binding.ts";
import { withDefaults } from "#core/fencing/registration.ts";
import { findAdapter, saveAdapter } from "#worker/fencing/adapters.ts";

const settings = (url) =>
  withDefaults({ runsIn: "service", replay: "deduplicated", targets: [{ url, protects: [] }] });
const STAR = "https://shop.example/pulls/*/merge";
const lists = async (name, target) => {
  const adapter = await findAdapter(env, name);
  return () => listedTarget(adapter, { lineage: "l", target, effect: {} });
};
const formatOf = (name) =>
  env.DB.prepare("select format from adapters where name = ?").bind(name).first("format");

test("a * that the first release stored matches no more than it did, until it is registered again", async () => {
  await env.DB.prepare("insert into adapters values ('old', 1, ?, 0, 'admin')")
    .bind(JSON.stringify(settings(STAR)))
    .run();
  expect(await lists("old", STAR)).not.toThrow();
  expect(await lists("old", STAR.replace("*", "7"))).toThrow("does not list");
  await saveAdapter(env, "old", settings(STAR), "admin");
  expect(await lists("old", STAR.replace("*", "7"))).not.toThrow();
});

test("only an adapter that the first release would misread is stored in a newer format", async () => {
  const exact = settings("https://shop.example/refunds");
  await saveAdapter(env, "exact", exact, "admin");
  await saveAdapter(env, "bound", { ...exact, operation: "refund" }, "admin");
  expect([await formatOf("exact"), await formatOf("bound")]).toEqual([1, 2]);
});
