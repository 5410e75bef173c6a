import { eq } from "drizzle-orm";
import type { Caller } from "#core/access.ts";
import { canonicalJson, digest } from "#core/digest.ts";
import { RULE_LIMITS } from "#core/limits.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import type { Rule, RuleTerms } from "#core/schemas/rule.ts";
import { timestamp } from "#core/time.ts";
import { type Databases, withFirstDatabase } from "#platform/databases.ts";
import { noneIfUnmigrated } from "#platform/unmigrated.ts";
import { changeService } from "../audit/service-history.ts";
import { type Asker, D1Cache } from "../d1-cache.ts";
import type { RuleSet } from "./ruled-client.ts";
import { rules } from "./tables.ts";

const FORMAT = 1;
const ALL = "all";

const cache = new D1Cache<RuleSet>(1);

function view({ name, format, terms, version, ...row }: typeof rules.$inferSelect): Rule {
  if (format > FORMAT)
    throw new Refusal(
      "store_too_new",
      `A newer version wrote the rule ${name}. Upgrade the service.`,
    );
  return { name, version, ...terms, updatedAt: timestamp(row.updatedAt), updatedBy: row.updatedBy };
}

/** Every rule by name, from D1. */
export async function listRules(env: Databases, timeoutMs?: number): Promise<Rule[]> {
  const rows = await withFirstDatabase(
    env,
    (db) => noneIfUnmigrated(db, "rules", db.select().from(rules).orderBy(rules.name)),
    timeoutMs,
  );
  return rows.map(view);
}

/** The rules that decisions must meet. It throws if they cannot be read, and never guesses "none". */
export function rulesInForce(asker: Asker): Promise<RuleSet> {
  return cache.get(asker, ALL, async (timeoutMs) => {
    const stored = await listRules(asker.env, timeoutMs).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.problem.code !== "unavailable") throw error;
      throw new Refusal(
        "unavailable",
        `The rules could not be read from D1, so nothing was decided. ${error.message}`,
        error.problem,
      );
    });
    // The time is part of it because a D1 that was restored gives a version out again.
    const id = digest(
      "rules",
      stored.map(({ name, version, updatedAt }) => [name, version, updatedAt]),
    );
    return { id, rules: stored.map(({ updatedAt: _at, updatedBy: _by, ...rule }) => rule) };
  });
}

const PRELOAD_EVERY_MS = 60_000;
let preloadedAt = -Infinity;

/**
 * Reads the rules behind a request that does not need them, such as a publication. Then an isolate
 * that knows an agent's key has the rules too, and can gate for it if D1 goes down.
 */
export function preloadRules(asker: Asker): void {
  if (Math.abs(Date.now() - preloadedAt) < PRELOAD_EVERY_MS) return;
  preloadedAt = Date.now();
  asker.execution.waitUntil(rulesInForce(asker).catch(() => {}));
}

/** Adds or replaces a rule. Putting the same terms again changes nothing, and leaves no event. */
export async function putRule(
  env: Databases,
  caller: Caller,
  name: string,
  terms: RuleTerms,
): Promise<Rule> {
  const stored = await changeService(env, caller, async (db, { seq, at }) => {
    const before = await db.select().from(rules).where(eq(rules.name, name)).get();
    const answer = before && view(before);
    if (answer && canonicalJson(before.terms) === canonicalJson(terms)) return { answer };
    if (!before && (await db.$count(rules)) >= RULE_LIMITS.rules)
      throw invalidField("name", `would pass the limit of ${RULE_LIMITS.rules} rules`);
    const row = { name, format: FORMAT, terms, version: seq, updatedAt: at, updatedBy: caller.id };
    const write = db.insert(rules).values(row).onConflictDoUpdate({ target: rules.name, set: row });
    return { answer: view(row), change: { type: "rule.set", data: { name, ...terms }, write } };
  });
  cache.forget(ALL);
  return stored;
}

export async function deleteRule(env: Databases, caller: Caller, name: string): Promise<boolean> {
  const deleted = await changeService(env, caller, async (db) => {
    const named = eq(rules.name, name);
    if ((await db.$count(rules, named)) === 0) return { answer: false };
    const write = db.delete(rules).where(named);
    return { answer: true, change: { type: "rule.deleted", data: { name }, write } };
  });
  cache.forget(ALL);
  return deleted;
}
