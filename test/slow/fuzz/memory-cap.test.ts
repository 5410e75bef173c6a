import { execFileSync } from "node:child_process";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { LIMITS } from "#core/limits.ts";
import { cliPath, run } from "#test/support/cli.ts";
import { findProgram, lacks } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";
import { repository } from "#test/support/repository.ts";
import { ADMIN_KEY, startService } from "#test/support/service.ts";
import { workerdOf } from "../crashes/crashing-service.ts";

const MIB = 1024 * 1024;
/** What workerd may take beyond what it holds at rest. It runs the Worker, both objects and D1. */
const SERVICE_ROOM = 256 * MIB;
const COMMAND_CAP = 512 * MIB;
const HUGE = 4096 * MIB;

const prlimit = findProgram("prlimit");
const endless = () =>
  Readable.from(Array(HUGE / MIB).fill(Buffer.alloc(MIB, " ")), { objectMode: false });

describe.skipIf(lacks(prlimit, "prlimit, from util-linux"))(
  "under the kernel's cap on memory",
  () => {
    let service;
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    // Building these bodies can block for so long that a kept-alive connection is closed unnoticed.
    const call = async (method, path, body) => {
      const init = {
        method,
        headers: { ...headers, connection: "close" },
        body: JSON.stringify(body),
      };
      return (await fetch(service.url + path, init)).json();
    };
    const L = "/v1/lineages/capped";

    /** Each test has a service of its own, so that none inherits another's garbage. */
    async function startCapped() {
      service = await startService({ args: ["--allow-private-urls", "--cron-every", "1d"] });
      onTestFinished(() => service.stop());
      await call("PUT", "/v1/sources/code", { kind: "github", ref: "main" });
      const pid = workerdOf(service.child);
      const held = 1024 * /VmData:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
      execFileSync(prlimit, [`--pid=${pid}`, `--data=${held + SERVICE_ROOM}`]);
    }

    test.for([`${L}/observations`, "/mcp", "/v1/webhooks/code"])(
      "4 GiB sent to %s is turned away",
      async (path) => {
        await startCapped();
        const body = endless();
        const signature = { "x-hub-signature-256": "sha256=0" };
        const outgoing = request(service.url + path, {
          method: "POST",
          headers: { ...headers, ...signature },
        });
        // The service may hang up on a sender that does not stop, before its answer can be read.
        const ending = await new Promise((resolve) => {
          outgoing.on("response", ({ statusCode }) => resolve(statusCode));
          body.pipe(outgoing.on("error", ({ code }) => resolve(code)));
        });
        outgoing.destroy();
        expect([413, "EPIPE", "ECONNRESET"]).toContain(ending);
        expect(body.readableEnded).toBe(false);
        expect(await call("GET", "/v1/sources/code")).toHaveProperty("source");
      },
    );

    describe("a body that fits, with something in it far past its own limit", () => {
      const many = Array(300_000).fill({});
      const long = "a".repeat(LIMITS.bodyBytes - 1000);
      const plan = { id: "plan", kind: "plan", payload: 1, dependencies: [] };
      const terms = {
        artifact: { id: "plan", revision: 1 },
        effect: 1,
        target: "t",
        operation: "o",
      };
      const fact = { key: "a", version: "1", value: 1 };
      const unknownFields = Object.fromEntries(Array.from({ length: 90_000 }, (_, at) => [at, 0]));
      const requests = [
        ...["key", "version", "value", "cause"].map((name) => [
          `${L}/observations`,
          { ...fact, [name]: long },
        ]),
        [`${L}/observations`, { ...fact, value: JSON.parse("[".repeat(1000) + "]".repeat(1000)) }],
        [`${L}/observations`, unknownFields],
        ...["dependencies", "effects", "payload"].map((name) => [
          `${L}/artifacts`,
          { ...plan, [name]: many },
        ]),
        ...["observations", "artifacts"].map((name) => [`${L}/batch`, { [name]: many }]),
        [`${L}/batch`, { artifacts: Array(300).fill({ dependencies: Array(1000).fill({}) }) }],
        [`${L}/gate`, { ...terms, reads: many }],
        [`${L}/gate`, { ...terms, target: long }],
        [`${L}/restore`, { page: { records: many } }],
        ["/v1/keys", { name: "a", scopes: many }],
        ["/v1/sources/code/read", { keys: many }],
        ["/v1/sources/code/restore", { page: { facts: many } }],
        ["/v1/adapters/a", { targets: many }, "PUT"],
        [`${L}/endpoints/a`, { url: "", on: many }, "PUT"],
      ];
      // workerd does not know of the cap, so it may leave one request's garbage for the next.
      test.for(requests)("is refused: %#, to %s", async ([path, body, method = "POST"]) => {
        await startCapped();
        const { status } = await call(method, path, body).catch(() => ({ status: "workerd died" }));
        expect([400, 413, 422]).toContain(status);
        expect(await call("GET", L)).toMatchObject({ status: 404 });
      });
    });

    test("a watched page of 4 GiB is suspect", async () => {
      await startCapped();
      const origin = await startOrigin({ "/": (_, response) => void endless().pipe(response) });
      onTestFinished(origin.close);
      await call("PUT", "/v1/sources/page", {
        kind: "url",
        url: origin.url,
        predicate: "url_content",
      });
      const { source } = await call("POST", "/v1/sources/page/refresh", {});
      expect(source.lastCheck).toMatchObject({
        ok: false,
        reason: expect.stringContaining("limit"),
      });
    });

    const capped = (args, options) =>
      run(prlimit, [`--data=${COMMAND_CAP}`, process.execPath, ...args], options);

    test.for([
      ["import", "huge.txt"],
      [
        "add",
        "A claim",
        "--while",
        "dependency_version",
        "--package",
        "a",
        "--lockfile",
        "huge.txt",
      ],
      ["scan-rules", "huge.txt"],
      ["receipt", "verify", "huge.txt", "--keys", "huge.txt"],
      ["history", "verify", "huge.txt"],
    ])("%s refuses a file of 4 GiB", async (args) => {
      const { cwd } = repository({ ".gitignore": "huge.txt" });
      writeFileSync(join(cwd, "huge.txt"), "a==1");
      truncateSync(join(cwd, "huge.txt"), HUGE);
      const { code, stderr } = await capped([cliPath, ...args], { cwd });
      expect([code, stderr]).toEqual([2, expect.stringMatching(/large|over |more than|limit/)]);
    });

    test("the cap is real", async () => {
      const { stderr } = await capped(["-e", `Buffer.alloc(${COMMAND_CAP}, 1)`]);
      expect(stderr).toMatch(/alloc/i);
    });
  },
);
