// examples/python, on a real Python.

import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { versionOf } from "#client/reading.ts";
import { read } from "#test/docs/pages.ts";
import { agentKeyOf, runExample } from "#test/support/agents.ts";
import { root, run } from "#test/support/cli.ts";
import { lacks } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService } from "#test/support/service.ts";
import vectors from "../../docs/digest-vectors.json";

const python = process.env.STILLHOLDS_TEST_LANGGRAPH_PYTHON;

/** Runs lines of Python with `given` as it is parsed from this JSON text, and gives their `answer`. */
async function inPython(json, ...lines) {
  const program = [
    "import json, sys",
    "from digests import *",
    "given = json.load(sys.stdin.buffer)",
    ...lines,
    "print(json.dumps(answer))",
  ];
  const { stdout, stderr } = await run(python, ["-B", "-c", program.join("\n")], {
    cwd: join(root, "examples/python"),
    input: json,
  });
  return stderr || JSON.parse(stdout);
}

describe.skipIf(lacks(python, "a Python with langgraph in STILLHOLDS_TEST_LANGGRAPH_PYTHON"))(
  "Python",
  () => {
    const service = sharedService();

    test("passes the published vectors", async () => {
      const answers = await inPython(
        JSON.stringify(vectors),
        "values = [(one, json.loads(one['json'])) for one in given]",
        "answer = [[canonical(v), digest(one['domain'], v), version_of(v) if one['domain'] == 'value' else None] for one, v in values]",
      );
      expect(answers).toEqual(
        vectors.map((one) => [one.canonical, one.digest, one.version ?? null]),
      );
    });

    test("gives any value the version that JavaScript gives it", async () => {
      const double = fc.double({ noNaN: true, noDefaultInfinity: true });
      const near = fc
        .tuple(fc.integer(), fc.integer({ min: -20, max: 22 }))
        .map(([digits, power]) => Number(`${digits}e${power}`));
      const any = fc.oneof(double, near, fc.jsonValue({ stringUnit: "binary" }));
      const values = fc.sample(any, { numRuns: 5000, seed: 1 });
      const answers = await inPython(
        JSON.stringify(JSON.stringify(values)),
        "answer = [version_of(value) for value in json.loads(given, parse_int=float)]",
      );
      expect(answers).toEqual(values.map((value) => versionOf({ value })));
    });

    test.each([
      ["2**53 + 1", "as a string"],
      ["float('nan')", "not a JSON number"],
      ["{1: 2}", "are strings"],
    ])("refuses %s", async (value, message) => {
      expect(await inPython("0", `answer = version_of(${value})`)).toContain(message);
    });

    test("the manual's example prints what it shows", async () => {
      const [, program, shown] = /```python\n(.*?)```.*?refund.py\n(.*?)```/s.exec(
        read("docs/python.md"),
      );
      expect(await run(python, ["-c", program], service)).toEqual({
        code: 0,
        stdout: shown,
        stderr: "",
      });
    });

    test("the refund is paid once, although the first answer to each kind of request is lost", async () => {
      const lost = new Set();
      const front = await startOrigin({
        async "*"({ path, headers, body }) {
          const passed = {
            authorization: headers.authorization,
            "idempotency-key": headers["idempotency-key"],
          };
          const response = await fetch(service.url + path, {
            method: "POST",
            headers: passed,
            body,
          });
          const kind = `${path.split("/").at(-1)} ${response.status}`;
          const answer = { status: response.status, body: await response.text() };
          return lost.has(kind) ? answer : lost.add(kind) && { status: 502 };
        },
      });
      onTestFinished(front.close);
      const env = {
        ...service.env,
        STILLHOLDS_URL: front.url,
        AGENT_KEY: await agentKeyOf(service),
        LANGSMITH_TRACING: "false",
      };
      expect(await runExample("python/refund.py", { env }, [python, "-B"])).toEqual([
        "The gate: approval_required.",
        "Approved: 8000 cents.",
        "The gate: lease_stale.",
        "Approved: 5000 cents.",
        "Paid 5000 cents.",
        "The gate: paid.",
      ]);
      expect(lost).toContain("gate 200");
    });
  },
);
