import { fieldsOf, itemsOf } from "../text.ts";
import { type LockFormat, textOf, withRevision } from "./format.ts";

export const composer: LockFormat = {
  ignoresCase: true,
  parse(text) {
    const root = fieldsOf(JSON.parse(text));
    if (!Array.isArray(root.packages)) throw new Error("it lists no packages");
    const entries = [...root.packages, ...itemsOf(root["packages-dev"])].map(fieldsOf);
    return {
      packages: entries.map((entry) => {
        const [name, version] = [textOf(entry.name), textOf(entry.version)];
        if (!name) throw new Error("a package has no name");
        // `dev-main` and `2.x-dev` name a branch, so only the commit says what is installed.
        const branch = /^dev-|-dev$/.test(version ?? "");
        const { reference } = fieldsOf(entry.source ?? entry.dist);
        return withRevision({ name, version }, branch ? textOf(reference) : undefined);
      }),
    };
  },
};
