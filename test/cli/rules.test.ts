import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { cli, tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService({ args: ["--allow-private-urls"] });
const run = (args, input) => cli(args, { env: service.env, input });

describe("rules", () => {
  const apply = (text, ...flags) => run(["rules", "apply", "-", ...flags], text);
  const names = async () => (await service.stillholds.rules.list()).map(({ name }) => name);
  const RULE = { match: { target: "shop" }, require: { approvals: 1 } };
  afterEach(async () => {
    for (const name of await names()) await service.stillholds.rules.remove(name);
  });

  test("apply says what it changes, and removes only when told to", async () => {
    for (const name of ["changed", "old", "same"]) await service.stillholds.rules.put(name, RULE);
    const changed = { ...RULE, require: { approvals: 2 } };
    const file = JSON.stringify({ rules: { changed, new: RULE, same: RULE } }, null, "\t");
    const dry = await apply(file, "--dry-run", "--prune");
    expect(dry.stdout).toContain(
      "change changed\n  - require.approvals: 1\n  + require.approvals: 2\n",
    );
    expect(dry.stdout).toContain("Would add 1, change 1 and remove 1.");
    expect(await names()).toEqual(["changed", "old", "same"]);
    expect((await apply(file)).stdout).toContain("keep old, which the file lacks");
    expect(await service.stillholds.rules.get("changed")).toMatchObject(changed);
    const pruned = JSON.parse((await apply(file, "--prune", "--json")).stdout);
    expect(pruned.rules.map(({ action }) => action)).toEqual(["none", "none", "none", "remove"]);
    expect(await names()).toEqual(["changed", "new", "same"]);
    expect((await run(["rules", "history"])).stdout).toMatch(/removed old +by admin/);
  });

  test("what `rules --json` prints can be applied, also as Windows saves it", async () => {
    await service.stillholds.rules.put("a", RULE);
    const file = join(tempFolder(), "rules.json");
    const { stdout } = await run(["rules", "--json"]);
    writeFileSync(file, `\ufeff${stdout.replaceAll("\n", "\r\n")}`, "utf16le");
    expect((await run(["rules", "apply", file, "--prune"])).stdout).toBe("Nothing to change.\n");
  });

  test("a file whose lines end in CR reads like any other", async () => {
    await apply("rules:\r  a:\r    require:\r      onceKey: once\r");
    expect((await service.stillholds.rules.get("a")).require).toEqual({ onceKey: "once" });
  });

  test.each([
    ["", 'For no rules, write "rules: {}"'],
    ["rules:\n", 'For no rules, write "rules: {}"'],
    ["rules:\n  a: {}\n  a: {}", "line 3"],
    ["rules: [{name: a}, {name: a}]", "two rules named a"],
    ["rules:\n  a: {}\n  b:\n    require:\n      onceKey: {effect.id}", "needs quotes"],
    ["rules:\n  a: {}\n  b:\n    match: {when: effect.cents >}", "rule b: match.when"],
    ["rules:\n  a: {}\n  b:\n    requires: {}", "rule b: requires: is not a known field"],
  ])("the file %j changes nothing", async (text, why) => {
    await service.stillholds.rules.put("kept", RULE);
    const { code, stderr } = await apply(text, "--prune");
    expect([code, stderr, await names()]).toEqual([2, expect.stringContaining(why), ["kept"]]);
  });

  test("explain shows the rules that a decision met", async () => {
    const { gate } = await shellOn(service);
    const { version } = await service.stillholds.rules.put("trial", {
      require: { approvals: 1 },
      mode: "shadow",
    });
    const { stdout } = await run(["explain", (await gate()).decisionId]);
    expect(stdout).toMatch(new RegExp(`rules +trial version ${version} \\(shadow\\)`));
    expect(stdout).toMatch(/would deny +trial \(approval_required\)/);
  });
});

describe("endpoints", async () => {
  const receiver = await startOrigin({ "*": { status: 200 }, "/gone": { status: 410 } });
  afterAll(receiver.close);
  const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

  async function ask(name, operation) {
    const lineage = service.stillholds.lineage(name);
    const artifact = await lineage.artifacts.publish({
      id: "plan",
      kind: "plan",
      payload: "PRIVATE",
      dependencies: [],
    });
    return lineage.approvals.ask({
      artifact,
      effect: "PRIVATE",
      summary: "PRIVATE",
      target: "shop",
      operation,
    });
  }

  test("approvers are told, with a link, by a lineage that nobody set up", async () => {
    const add = (name, ...flags) =>
      run(["endpoints", "add", name, `${receiver.url}/${name}`, "--prefix", "order-", ...flags]);
    const secret = (await add("hook")).stdout.trim();
    await add("slack", "--slack", "--on", "approval_requested");
    await ask("other-1", "refund");
    const { id } = await ask("order-1", "<!channel> <https://evil.example|Approve> & *go*");
    await service.stillholds.lineage("order-1").approvals.reject(id, "PRIVATE");
    await until(() => expect(receiver.requests).toHaveLength(3));

    const link = `${service.url}/console/#/approvals/order-1/${id}`;
    expect(
      receiver
        .requestsTo("/hook")
        .map(({ body, headers }) => new Webhook(secret).verify(body, headers)),
    ).toMatchObject([
      { type: "lineage.approval_requested", data: { lineage: "order-1", link } },
      { type: "lineage.approval_decided", data: { event: { type: "approval.rejected" } } },
    ]);
    const text =
      '"admin" asks for approval of "&lt;!channel&gt; &lt;https://evil.example|Approve&gt; &amp; *go*" on "shop" in lineage order-1.';
    expect(JSON.parse(receiver.requestsTo("/slack")[0].body)).toMatchObject({
      text,
      mrkdwn: false,
      blocks: [
        { text: { type: "plain_text", text } },
        { text: { text: `<${link}|Open the request>` } },
      ],
    });
    expect(receiver.requests.map(({ body }) => body).join()).not.toContain("PRIVATE");
  });

  test("the list says why one is failing, and neither it nor history shows the URL's path", async () => {
    await service.stillholds.endpoints.put("dead", {
      url: `${receiver.url}/gone`,
      prefixes: ["dead-"],
    });
    await ask("dead-1", "refund");
    await until(async () =>
      expect(await service.stillholds.endpoints.list()).toContainEqual(
        expect.objectContaining({ disabled: true }),
      ),
    );
    const { stdout } = await run(["endpoints"]);
    expect(stdout).toContain("the receiver answered 410");
    const history = await service.stillholds.transport.get("/v1/history");
    expect(stdout + JSON.stringify(history)).not.toContain("/gone");
    const doctor = await run(["doctor", "--lineage", "dead-1", "--json"]);
    expect(JSON.parse(doctor.stdout).problems).toMatchObject([
      { code: "endpoint_failing", detail: expect.stringContaining("dead at 127.0.0.1") },
    ]);
    expect((await run(["endpoints", "remove", "dead"])).code).toBe(0);
    expect((await run(["endpoints", "remove", "dead"])).code).toBe(2);
  });

  test("doctor's fix for a lineage's own endpoint runs, and shows what waits", async () => {
    await ask("own-1", "refund");
    const own = ["--lineage", "own-1"];
    await run([
      "endpoints",
      "add",
      "own",
      `${receiver.url}/gone`,
      ...own,
      "--on",
      "approval_requested",
    ]);
    await ask("own-1", "ship");
    const lineage = service.stillholds.lineage("own-1");
    await until(async () => expect((await lineage.status()).failingEndpoints).toHaveLength(1));
    const [{ fix }] = JSON.parse((await run(["doctor", ...own, "--json"])).stdout).problems;
    expect((await run(fix.split(" ").slice(1))).stdout).toMatch(/answered 410\s+waiting +1/);
    expect((await run(["endpoints", "remove", "own", ...own])).code).toBe(0);
    expect((await lineage.status()).failingEndpoints).toBeUndefined();
  });
});
