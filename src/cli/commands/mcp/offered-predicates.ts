import * as z from "zod";
import type { LookOptions } from "#claims/context.ts";
import { parsePredicates, predicateJsonSchema } from "#claims/input.ts";
import { DEFINITIONS, type Predicate } from "#claims/predicates/index.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import { flagOf } from "../../io/options.ts";

type Allowed = Pick<LookOptions, "allowCommands" | "allowSql">;

/** A command that a model stores now would run later, in any check that has commands on. */
function missingFlag(type: unknown, allowed: Allowed): string | undefined {
  const permission = DEFINITIONS.get(String(type))?.permission;
  return permission && !allowed[permission] ? flagOf(permission) : undefined;
}

const forms = z.object({
  oneOf: z.array(
    z.looseObject({
      properties: z.looseObject({ type: z.looseObject({}), pin: z.unknown().optional() }),
    }),
  ),
});

/** The predicates that a model is shown: those that it may add, without their pins. */
export function offeredPredicates(allowed: Allowed) {
  const anyOf = forms
    .parse(predicateJsonSchema())
    .oneOf.filter(({ properties }) => !missingFlag(properties.type.const, allowed))
    .map(({ properties: { pin: _, ...properties }, ...form }) => ({ ...form, properties }));
  return z.array(z.unknown().meta({ anyOf })).describe("The conditions. All must hold.");
}

/** Some hosts send null for what is unset, and no field of a predicate takes it. */
function withoutNulls(predicate: unknown): unknown {
  if (typeof predicate !== "object" || predicate === null) return predicate;
  return Object.fromEntries(Object.entries(predicate).filter(([, value]) => value !== null));
}

export function parseOffered(given: unknown[], allowed: Allowed): Predicate[] {
  const predicates = parsePredicates(given.map(withoutNulls));
  for (const [index, predicate] of predicates.entries()) {
    if ("pin" in predicate) {
      throw invalidField(`while.${index}.pin`, "is made from the evidence. Leave it out.");
    }
    const flag = missingFlag(predicate.type, allowed);
    if (!flag) continue;
    throw new Refusal(
      "forbidden",
      `${predicate.type} is off, because the operator did not start this server with ${flag}. Use another condition.`,
    );
  }
  return predicates;
}
