// A host passes a tool's schema on to its model's provider, so it keeps to what they all take.

import type { Tool } from "@modelcontextprotocol/server";
import * as z from "zod";

type Schema = z.core.JSONSchema.JSONSchema;

const NOT_ARRAYS = ["object", "string", "number", "boolean", "null"];

/** Some hosts send an argument that has no type as a string. */
const ANY_JSON = { type: [...NOT_ARRAYS, "array"], items: { type: NOT_ARRAYS } };

const isSchema = (part: unknown): part is Schema =>
  typeof part === "object" && part !== null && !Array.isArray(part);

function partsOf({
  properties = {},
  items,
  additionalProperties,
  anyOf,
  oneOf,
  $defs = {},
}: Schema) {
  const members = [...Object.values(properties), ...Object.values($defs)];
  return [...members, items, additionalProperties, anyOf, oneOf].flat().filter(isSchema);
}

function makePortable(schema: Schema, isInput: boolean): void {
  // The name that OpenAPI uses is a keyword of an old draft, and clients refuse it.
  delete schema.id;
  // Providers compile patterns with engines that differ, and refuse the whole tool for one. The
  // server checks every argument itself, and says what is wrong.
  delete schema.pattern;
  if (schema.allOf?.every((part) => Object.keys(part).join() === "pattern")) delete schema.allOf;
  for (const part of partsOf(schema)) makePortable(part, isInput);
  if (!isInput || schema.type || schema.$ref) return;
  const forms = schema.anyOf ?? schema.oneOf;
  const types = [...new Set(forms?.flatMap(({ type }) => type ?? []))];
  Object.assign(schema, forms ? { type: types.length === 1 ? types[0] : types } : ANY_JSON);
}

export function jsonSchemaOf(schema: z.ZodObject, role: "input" | "output"): Tool["inputSchema"] {
  // As `input`, an object stays open, so a newer service may add fields to its answers.
  const text = JSON.stringify(z.toJSONSchema(schema, { io: "input" }));
  // A copy, since parts of it are the very objects that the schemas were given as metadata.
  const { $schema: _, ...json } = JSON.parse(text);
  makePortable(json, role === "input");
  return json;
}
