import { randomUUID } from "node:crypto";
import sqlite from "node-sqlite3-wasm";
import { onTestFinished } from "vitest";
import { startOrigin } from "#test/support/origin.ts";

const ok = (result) => ({
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ success: true, errors: [], messages: [], result }),
});
const refusal = (status, code, message) => ({
  status,
  body: JSON.stringify({ success: false, errors: [{ code, message }], messages: [], result: null }),
});

/** As much of Cloudflare's API as wrangler uses in a deploy, on loopback, for one empty account. */
export async function cloudflareAccount() {
  const account = {
    databases: [],
    worker: undefined,
    secrets: {},
    crons: [],
    steps: [],
    down: undefined,
  };
  const stores = new Map();
  const whenDeployed = (answer) => () =>
    account.worker
      ? ok(answer())
      : refusal(404, 10007, "This Worker does not exist on your account.");

  const routes = {
    "GET /d1/database": () => ok(account.databases),
    "POST /d1/database"({ body }) {
      account.databases.push({ uuid: randomUUID(), jurisdiction: null, ...JSON.parse(body) });
      stores.set(account.databases.at(-1).uuid, new sqlite.Database());
      return ok(account.databases.at(-1));
    },
    "POST /d1/database/[^/]+/query"({ body, path }) {
      const sql = stores.get(path.split("/").at(-2));
      const text = JSON.parse(body).sql;
      if (/insert into d1_migrations/i.test(text)) account.steps.push("migrate");
      const results = /^\s*select/i.test(text) ? sql.all(text) : (sql.exec(text) ?? []);
      return ok([{ success: true, results, meta: { duration: 0 } }]);
    },
    "GET /workers/scripts/[^/]+/secrets": whenDeployed(() =>
      Object.keys(account.secrets).map((name) => ({ name, type: "secret_text" })),
    ),
    "GET /workers/services/[^/]+": whenDeployed(() => ({
      default_environment: {
        script: { tag: "tag", last_deployed_from: "wrangler", migration_tag: "v1" },
      },
    })),
    "GET /workers/scripts": () =>
      ok(account.worker ? [{ id: "stillholds", migration_tag: "v1" }] : []),
    "GET /workers/scripts/[^/]+/deployments": () => ok({ deployments: [] }),
    "GET /workers/scripts/[^/]+/settings": whenDeployed(() => ({ bindings: [] })),
    "POST /workers/scripts/[^/]+/assets-upload-session": () => ok({ buckets: [], jwt: "assets" }),
    async "(PUT /workers/scripts/[^/]+|POST /workers/scripts/[^/]+/versions)"({ body, headers }) {
      const form = await new Response(body, { headers }).formData();
      account.worker = JSON.parse(form.get("metadata"));
      for (const { type, name, text } of account.worker.bindings)
        if (type === "secret_text") account.secrets[name] = text;
      account.steps.push("upload");
      return ok({
        id: randomUUID(),
        deployment_id: randomUUID(),
        startup_time_ms: 1,
        resources: { script: {} },
      });
    },
    "POST /workers/scripts/[^/]+/deployments": () => ok({ id: randomUUID() }),
    "PATCH /workers/scripts/[^/]+/script-settings": () => ok({}),
    "(GET|POST) /workers/scripts/[^/]+/subdomain": () =>
      ok({ enabled: true, previews_enabled: true }),
    "GET /workers/subdomain": () => ok({ subdomain: "account" }),
    "PUT /workers/scripts/[^/]+/schedules"({ body }) {
      account.crons = JSON.parse(body);
      return ok({ schedules: account.crons });
    },
  };
  const origin = await startOrigin({
    "*"(request) {
      const call = `${request.method} ${request.path.replace(/^\/accounts\/\w+/, "")}`;
      if (account.down?.test(call)) return refusal(400, 10013, "The API is having trouble.");
      const pattern = Object.keys(routes).find((one) => new RegExp(`^${one}$`).test(call));
      return pattern ? routes[pattern](request) : refusal(400, 7003, `The stand-in lacks ${call}.`);
    },
  });
  onTestFinished(async () => {
    await origin.close();
    for (const sql of stores.values()) sql.close();
  });
  return Object.assign(account, {
    requests: origin.requests,
    tables: (index = 0) =>
      stores
        .get(account.databases[index].uuid)
        .all("select name from sqlite_master")
        .map(({ name }) => name),
    env: {
      CLOUDFLARE_API_BASE_URL: origin.url,
      CLOUDFLARE_API_TOKEN: "token-for-the-stand-in",
      CLOUDFLARE_ACCOUNT_ID: "0".repeat(32),
    },
  });
}
