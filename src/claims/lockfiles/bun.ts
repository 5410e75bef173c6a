import { parseJsonc } from "../jsonc.ts";
import { fieldsOf, isRecord, itemsOf } from "../text.ts";
import { type LockFormat, splitName, textOf, underBothNames } from "./format.ts";

export const bun: LockFormat = {
  parse(text) {
    const { packages } = fieldsOf(parseJsonc(text));
    if (!isRecord(packages)) throw new Error("it lists no packages");
    return {
      packages: Object.entries(packages).flatMap(([key, entry]) => {
        const [real, version] = splitName(textOf(itemsOf(entry)[0]) ?? key);
        // A nested copy has the key `parent/name`, and either may have a scope.
        const name = key
          .split("/")
          .slice(key.split("/").at(-2)?.startsWith("@") ? -2 : -1)
          .join("/");
        const local = /^((workspace|file|link|root):|$)/.test(version);
        return underBothNames({ name, version: local ? undefined : version }, real);
      }),
    };
  },
};
