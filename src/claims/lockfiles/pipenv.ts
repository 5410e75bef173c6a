import { fieldsOf, isRecord } from "../text.ts";
import { type LockFormat, textOf } from "./format.ts";

export const pipenv: LockFormat = {
  python: true,
  parse(text) {
    // Beside `default` and `develop`, a project may have groups of its own.
    const { _meta, ...groups } = fieldsOf(JSON.parse(text));
    if (!isRecord(groups.default) && !_meta) throw new Error("it lists no packages");
    const entries = Object.values(groups).flatMap((group) => Object.entries(fieldsOf(group)));
    return {
      packages: entries.map(([name, entry]) => {
        const { version, ref } = fieldsOf(entry);
        const exact = /^===?([^*]+)$/.exec(textOf(version) ?? "")?.[1];
        return { name, version: [exact, textOf(ref)].filter(Boolean).join("#") || undefined };
      }),
    };
  },
};
