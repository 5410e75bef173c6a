import type { Json } from "#core/json.ts";
import { child, isObject } from "#core/pointer.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/** Settings that an operation takes from above unless it has its own, in OpenAPI 3 and 2. */
const DEFAULTS = ["servers", "security", "host", "basePath", "schemes", "consumes", "produces"];

/**
 * What governs an OpenAPI operation, or a whole path, without being written in it or named by a
 * `$ref`: the path's parameters, the defaults above it and the security schemes it names.
 * `trail` holds the value at each step of the pointer, starting with the document.
 */
export function inherited(steps: string[], trail: Json[]): Record<string, Json> {
  const [root, , path, operation] = trail;
  const described = child(root, "openapi") ?? child(root, "swagger");
  const inPaths = steps[0] === "paths" || steps[0] === "webhooks";
  const onOperation = steps.length === 3 && METHODS.includes(steps[2] ?? "");
  if (!described || !inPaths || !(onOperation || steps.length === 2)) return {};

  const found: Record<string, Json> = {};
  const parameters = child(path, "parameters");
  if (parameters) found.parameters = parameters;
  for (const name of DEFAULTS) {
    const value = child(operation, name) ?? child(path, name) ?? child(root, name);
    if (value !== undefined) found[name] = value;
  }
  const schemes =
    child(child(root, "components"), "securitySchemes") ?? child(root, "securityDefinitions");
  const below = onOperation ? [] : METHODS.map((method) => child(child(path, method), "security"));
  for (const requirement of [found.security, ...below].flat()) {
    for (const name of isObject(requirement) ? Object.keys(requirement) : []) {
      found[`scheme:${name}`] = child(schemes, name) ?? null;
    }
  }
  return found;
}

/** The schemas that a discriminator names, by reference or by their bare names. */
export function mappedSchemas(value: Json): string[] {
  const mapping = child(child(value, "discriminator"), "mapping");
  return Object.values(isObject(mapping) ? mapping : {})
    .filter((target) => typeof target === "string")
    .map((target) =>
      /[#/]|\.(json|ya?ml)$/.test(target) ? target : `#/components/schemas/${target}`,
    );
}
