import fc from "fast-check";
import { awkwardNumber, awkwardText, awkwardValue } from "../values.ts";

/** Names that mean something in a populated service, so that a value gets past "not found". */
const KNOWN = [
  "policy",
  "order",
  "plan",
  "base",
  "old",
  "limit",
  "head",
  "paths:src/**",
  "v1",
  "v2",
];
/** `$source` and the like stand for the names of the moment. See `withNames`. */
const OWNERS = ["$source", "$github", "$page", "$lineage", "$now"];

const within =
  (low = -Infinity, high = Infinity) =>
  (number) =>
    number >= low && number <= high;

function text({ format, pattern, minLength, maxLength }) {
  if (format === "date-time") {
    return fc.constantFrom(
      "$now",
      "0000-01-01T00:00:00Z",
      "9999-12-31T23:59:59-23:59",
      "2020-01-01T00:00:00.123456789+05:30",
    );
  }
  const known = fc.constantFrom(...KNOWN, ...OWNERS, "https://other.test/a", "read");
  if (pattern?.startsWith("^sha256")) return fc.constant(`sha256:${"1".repeat(64)}`);
  if (pattern?.includes("{40}")) return fc.constantFrom(..."0abc").map((one) => one.repeat(40));
  const fitting = awkwardText.filter((one) => within(minLength, maxLength)(one.length));
  return fc.oneof(known, fitting);
}

/** Values that a JSON Schema of the OpenAPI document mostly accepts, leaning to its edges. */
export function valuesOf(given, document) {
  const schema = given.$ref ? document.components.schemas[given.$ref.split("/").at(-1)] : given;
  const of = (inner) => valuesOf(inner, document);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fc.oneof(...choices.map(of));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  switch ([schema.type].flat()[0]) {
    case "object": {
      const fields = Object.entries(schema.properties ?? {});
      if (fields.length === 0) return fc.dictionary(awkwardText, awkwardText, { maxKeys: 2 });
      const model = Object.fromEntries(fields.map(([name, field]) => [name, of(field)]));
      return fc.record(model, { requiredKeys: schema.required ?? [], noNullPrototype: true });
    }
    case "array":
      return fc.array(of(schema.items ?? {}), { maxLength: 3 });
    case "string":
      return text(schema);
    case "integer":
    case "number": {
      const { minimum = 0, maximum = 1 } = schema;
      return fc.oneof(
        fc.constantFrom(minimum, maximum, 1, 2),
        // A filter would never end on a range that holds no awkward number, such as that of statuses.
        awkwardNumber.map((one) => (within(schema.minimum, schema.maximum)(one) ? one : minimum)),
      );
    }
    case "boolean":
      return fc.boolean();
    default:
      return awkwardValue;
  }
}

/** Fills in the names that differ from run to run, which a generated value cannot hold. */
export const withNames = (value, names) =>
  JSON.parse(
    JSON.stringify(value).replace(/"\$(\w+)"/g, (all, name) => JSON.stringify(names[name]) ?? all),
  );
