import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, run, tempFolder } from "#test/support/cli.ts";
import { cloudflareAccount } from "./cloudflare.ts";

/** The deploy script and the real wrangler, on a copy of wrangler.toml, against a stand-in account. */
async function project() {
  const folder = tempFolder();
  const account = await cloudflareAccount();
  for (const name of ["src", "dist", "migrations"])
    symlinkSync(join(root, name), join(folder, name));
  const config = join(folder, "wrangler.toml");
  const keyFile = join(folder, ".wrangler", "stillholds.admin-key");
  function deploy({ args = [], env = {}, vars = "" } = {}) {
    writeFileSync(
      config,
      readFileSync(join(root, "wrangler.toml"), "utf8").replace("[vars]\n", `[vars]\n${vars}\n`),
    );
    const home = {
      XDG_CONFIG_HOME: folder,
      WRANGLER_CACHE_DIR: folder,
      WRANGLER_LOG_PATH: join(folder, "logs"),
    };
    return run(
      process.execPath,
      ["scripts/deploy.mjs", "--skip-build", "--config", config, ...args],
      {
        env: { ...account.env, ...home, CI: "", STILLHOLDS_ADMIN_KEY: "", ...env },
      },
    );
  }
  return { folder, account, keyFile, deploy };
}

test("an empty account gets a database, its tables, secrets and Cron, and a second run keeps them", async () => {
  const { folder, account, keyFile, deploy } = await project();
  const vars = 'STILLHOLDS_JURISDICTION = "eu"';
  const first = await deploy({ vars });
  expect(first.code, first.stderr).toBe(0);
  expect(account.databases).toMatchObject([{ name: "stillholds", jurisdiction: "eu" }]);
  expect(account.tables()).toEqual(expect.arrayContaining(["events", "keys"]));
  expect(account.steps.at(-1)).toBe("upload");
  expect(account.crons).toEqual([{ cron: "* * * * *" }]);
  expect(account.worker.bindings).toEqual(
    expect.arrayContaining([
      { type: "d1", name: "DB", id: account.databases[0].uuid },
      { type: "plain_text", name: "STILLHOLDS_JURISDICTION", text: "eu" },
    ]),
  );
  const key = readFileSync(keyFile, "utf8").trim();
  const secrets = { ...account.secrets };
  expect(secrets).toEqual({
    STILLHOLDS_ADMIN_KEY: key,
    STILLHOLDS_SIGNING_SECRET: expect.stringMatching(/^\w{64}$/),
  });
  expect(statSync(keyFile).mode & 0o077).toBe(0);
  expect(first.stdout + first.stderr).not.toContain(key);
  expect(existsSync(join(folder, "wrangler.deploy.json"))).toBe(false);
  expect(readdirSync(join(folder, ".wrangler"))).not.toContain("deploy-secrets.json");

  account.steps.length = 0;
  const second = await deploy({
    vars,
    env: { STILLHOLDS_ADMIN_KEY: "a-key-meant-for-a-local-service" },
  });
  expect(second.code, second.stderr).toBe(0);
  expect([account.databases.length, account.steps, account.secrets]).toEqual([
    1,
    ["upload"],
    secrets,
  ]);

  const moved = await deploy();
  expect([moved.code, account.steps]).toEqual([1, ["upload"]]);
  expect(moved.stderr).toContain("A deployment cannot move");
}, 600_000);

test("history's databases can be raised, and are never left out or made anew", async () => {
  const { account, deploy } = await project();
  const bound = () =>
    account.worker.bindings.filter(({ type }) => type === "d1").map(({ name, id }) => [name, id]);
  const withCount = (count) => deploy({ args: ["--history-databases", count] });
  expect((await withCount("2")).code).toBe(0);
  const raised = await withCount("3");
  expect(raised.code, raised.stderr).toBe(0);
  const { databases } = account;
  expect(databases.map(({ name }) => name)).toEqual([
    "stillholds",
    "stillholds-history-2",
    "stillholds-history-3",
  ]);
  const all = ["DB", "DB_2", "DB_3"].map((name, index) => [name, databases[index].uuid]);
  expect(bound()).toEqual(all);
  expect(account.tables(2)).toContain("events");

  account.steps.length = 0;
  expect([(await deploy()).code, account.steps, bound()]).toEqual([0, ["upload"], all]);
  expect((await withCount("2")).stderr).toContain("keeps history in 3 databases");
  expect((await withCount("0")).stderr).toContain("a whole number from 1 to 100");
  databases.splice(1, 1);
  expect((await deploy()).stderr).toContain("lacks stillholds-history-2");
  expect([account.steps, databases.length]).toEqual([["upload"], 2]);
}, 600_000);

test("a run that cannot list the secrets stops before it makes any", async () => {
  const { account, keyFile, deploy } = await project();
  account.down = /secrets$/;
  const { code, stderr } = await deploy({ vars: 'STILLHOLDS_LOCATION_HINT = "apac"' });
  expect([code, account.steps, existsSync(keyFile)]).toEqual([1, [], false]);
  expect(stderr).toContain("wrangler secret list failed");
  expect(account.databases).toMatchObject([{ primary_location_hint: "apac" }]);
});

test("a dry run builds the Worker and asks the account nothing, and a mistyped place is refused", async () => {
  const { account, deploy } = await project();
  const dry = await deploy({ args: ["--dry-run", "--history-databases=2"] });
  expect(dry.code, dry.stderr).toBe(0);
  expect(dry.stdout).toMatch(/env\.LINEAGE.*env\.DB.*env\.DB_2.*--dry-run/s);
  const wrong = await deploy({ vars: 'STILLHOLDS_JURISDICTION = "EU"' });
  expect([wrong.code, wrong.stderr]).toEqual([
    1,
    "deploy: STILLHOLDS_JURISDICTION must be one of eu.\n",
  ]);
  expect(account.requests).toEqual([]);
});
