import { parseManifest } from "../scripts/index.ts";
import { decodeLines, fieldsOf } from "../text.ts";

/** Whether a manifest asks for a package. Other than in package.json, its name is enough. */
export function declaresPackage(path: string, bytes: Buffer, name: string): boolean {
  if (!path.endsWith(".json")) {
    const spelled = name.replace(/[^\w]|_/g, "[-_.]");
    return new RegExp(`(^|["'])${spelled}\\s*([=<>~![;"'.]|$)`, "im").test(decodeLines(bytes));
  }
  return Object.entries(parseManifest(path, bytes)).some(
    ([field, group]) => /dependencies$/i.test(field) && Object.hasOwn(fieldsOf(group), name),
  );
}
