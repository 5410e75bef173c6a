import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { deriveStatement } from "#core/fencing/receipt.ts";
import { applyReport, planRecovery } from "#core/fencing/transitions.ts";
import { committed, DEADLINE, prepared, refused, SERVICE } from "./attempts.ts";

const lost = { outcome: "indeterminate", cause: "timeout" };
const bare = { outcome: "precondition_failed" };
const after = (attempt, ...reports) =>
  reports.reduce((state, report) => applyReport(state, report, SERVICE, 1000), attempt);

describe("results", () => {
  test.each([
    ["committed", [committed()]],
    ["committed", [committed(), committed(), lost, bare]],
    ["committed", [lost, bare, committed()]],
    ["not_committed", [bare, lost]],
    ["not_committed", [refused("token_moved"), refused("cancelled")]],
    ["indeterminate", [lost, bare]],
    ["indeterminate", [{ ...committed(), attemptId: "att_other" }]],
    ["disputed", [committed(), refused("cancelled")]],
    ["disputed", [bare, committed()]],
    ["disputed", [committed("one"), committed("two"), committed("one")]],
  ])("%s after %j", (state, reports) => {
    expect(after(prepared(), ...reports).state).toBe(state);
  });

  test("a bare 412 settles nothing once a second send was let out", () => {
    const { attempt } = planRecovery(prepared(), true, 1000);
    expect(after(attempt, bare)).toMatchObject({ state: "indeterminate", sends: 2 });
  });

  test("a target that may have forgotten is believed about a commit only", () => {
    const late = (report) => applyReport(prepared(), report, SERVICE, DEADLINE + 60_000);
    expect(late(refused("cancelled"))).toMatchObject({
      state: "indeterminate",
      cause: "forgotten",
    });
    expect(late(committed()).state).toBe("committed");
  });

  test("in any order, an outcome stays and only a reported commit earns a statement", () => {
    const steps = [committed(), committed("two"), refused("cancelled"), bare, lost, "recover"];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...steps)), (history) => {
        let attempt = prepared();
        for (const step of history) {
          const before = attempt;
          attempt =
            step === "recover" ? planRecovery(attempt, true, 1000).attempt : after(attempt, step);
          if (before.outcome)
            expect([attempt.outcome, attempt.sends]).toEqual([before.outcome, before.sends]);
        }
        if (typeof deriveStatement(attempt) === "string") return;
        expect(new Set(history.filter((step) => step.attemptId)).size).toBe(1);
        expect(history.some((step) => step.outcome === "committed")).toBe(true);
      }),
    );
  });
});

test.each([
  ["send", prepared(), true, DEADLINE - 1],
  ["resolve", prepared(), false, 1000],
  ["resolve", prepared(), true, DEADLINE],
  ["resolve", prepared({ replay: "one_shot" }), true, 1000],
  ["resolve", prepared({ replay: "unknown" }), true, 1000],
  ["resolve", { ...prepared(), sends: 8 }, true, 1000],
  ["none", prepared(), true, DEADLINE + 60_000],
  ["none", after(prepared(), committed()), true, 1000],
])("recovery %#: %s", (next, attempt, mayResend, now) => {
  const plan = planRecovery(attempt, mayResend, now);
  expect([plan.next, plan.attempt.sends - attempt.sends]).toEqual([next, next === "send" ? 1 : 0]);
});

test.each([
  ["partial_coverage", { coverage: "partial" }],
  ["not_deduplicated", { replay: "one_shot" }],
  ["not_deduplicated", { replay: "unknown" }],
])("a commit gets no receipt: %s", (reason, precondition) => {
  expect(deriveStatement(after(prepared(precondition), committed()))).toBe(reason);
});
