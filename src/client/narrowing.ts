import { type Json, stringifyJson } from "#core/json.ts";
import { narrowingOf } from "#core/narrowing/identity.ts";
import { absentField, project } from "#core/narrowing/parts.ts";
import { parsePointer } from "#core/pointer.ts";
import type { Narrowing } from "#core/schemas/narrowing.ts";
import { StillholdsError } from "./error.ts";

/** What the work uses of a fact. With none of the three, any change makes it stale. */
export interface NarrowingOptions {
  /** The pin holds while all but these parts are as they were read, such as `["/note"]`. */
  except?: readonly string[] | undefined;
  /** The pin holds while these parts are as they were read. The read gives only these. */
  fields?: readonly string[] | undefined;
  /** The pin holds while this CEL condition over `value` and `pinned` is true. */
  while?: string | undefined;
}

type FirstStep<Pointer> = Pointer extends `/${infer Step}/${string}`
  ? Step
  : Pointer extends `/${infer Step}`
    ? Step
    : never;

type Below<Pointer, Step extends string> = Pointer extends `/${Step}/${infer Rest}`
  ? `/${Rest}`
  : never;

type AsJson<Value> = Value extends { toJSON(): infer Text } ? Text : Value;

/** The type of what `fields` leave of a value. An array is followed through `*` only. */
export type Projected<Value, Pointer extends string> = string extends Pointer
  ? Partial<Value>
  : Value extends readonly (infer Item)[]
    ? "/*" extends Pointer
      ? Value
      : [Below<Pointer, "*">] extends [never]
        ? unknown[]
        : Projected<Item, Below<Pointer, "*">>[]
    : Value extends object
      ? {
          [Key in keyof Value as Key extends FirstStep<Pointer>
            ? Key
            : never]: `/${Key & string}` extends Pointer
            ? AsJson<Value[Key]>
            : Projected<Value[Key], Below<Pointer, Key & string>>;
        }
      : Value;

/** The narrowing among a call's options, or undefined for a whole pin. The service checks the condition. */
export function narrowingIn(key: string, options: NarrowingOptions = {}): Narrowing | undefined {
  const pointers = (name: "fields" | "except") => {
    const given = options[name];
    if (given === undefined) return undefined;
    if (Array.isArray(given) && given.every(isPointer)) return given;
    throw refusal(key, `${name} must be a list of JSON Pointers, such as ["/items/*/price"]`);
  };
  const [fields, except] = [pointers("fields"), pointers("except")];
  if (fields?.length === 0) throw refusal(key, "fields must name a part");
  if (fields && except) throw refusal(key, "give fields or except, not both");
  return narrowingOf({ fields, except, while: options.while });
}

/** Only these parts of a value, so that code cannot use what it did not pin. */
export function onlyFields(key: string, value: unknown, fields: string[]): unknown {
  // The pointers name parts of the JSON that the service has, which `toJSON` may have shaped.
  const json: Json = JSON.parse(stringifyJson(value));
  const absent = absentField(json, fields);
  if (absent !== undefined) throw refusal(key, `its value has no ${absent}. Check the pointer`);
  return project(json, fields);
}

function isPointer(text: unknown): boolean {
  return typeof text === "string" && text.startsWith("/") && parsePointer(text) !== undefined;
}

function refusal(key: string, why: string): StillholdsError {
  return new StillholdsError("invalid_request", `${JSON.stringify(key)} cannot be pinned: ${why}.`);
}
