import * as z from "zod/mini";
import { fail, pass, unknown } from "../verdict.ts";
import { type Definition, pinOf } from "./definition.ts";
import { onePath, origin, words } from "./fields.ts";
import type { Flag } from "./flags.ts";

export const schema = z.strictObject({
  type: z.enum(["dependency_version", "dependency_exists"]),
  package: words(),
  /** Pinning finds the lockfile if none is given. */
  lockfile: z.optional(onePath),
  pin: z.optional(
    z.strictObject({
      versions: z.optional(z.array(words())),
      /** The lockfile looked cut off already, so that look is no news later. */
      partial: z.optional(z.literal(true)),
      ...origin,
    }),
  ),
});

const unversioned = (name: string, lockfile: string) => `${lockfile} fixes no version of ${name}`;

const PACKAGE: Flag = {
  usage: "--package <name>",
  help: "the package, for dependency_version (repeatable)",
  takes: "list",
};
const LOCKFILE: Flag = {
  usage: "--lockfile <path>",
  help: "the lockfile, if several list the package",
};

/** The two differ only in whether the versions are pinned. */
export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: {
    dependency_version: "a package keeps its versions in a lockfile",
    dependency_exists: "a package is still in a lockfile, at any version",
  },
  unknownWhen: "the lockfile is missing, cut off or in conflict, or fixes no version",
  follows: "files",
  typed: {
    flags: [PACKAGE, LOCKFILE],
    needs: "--package NAME",
    build({ list, text, fromRoot }) {
      const lockfile = text(LOCKFILE);
      return list(PACKAGE).map((name) => ({
        package: name,
        lockfile: lockfile && fromRoot(lockfile),
      }));
    },
  },
  describe: ({ package: name, lockfile, pin }) =>
    [name, pin?.versions?.join(", "), "in", lockfile].filter(Boolean).join(" "),

  async pin(predicate, context) {
    const { findPackage } = await import("../lockfiles/find.ts");
    const found = await findPackage(await context.files(), predicate.package, predicate.lockfile);
    const exact = predicate.type === "dependency_version";
    if (exact && !found.versions) throw new Error(unversioned(predicate.package, found.lockfile));
    const versions = exact ? found.versions : undefined;
    const partial = found.doubt ? true : undefined;
    return { ...predicate, lockfile: found.lockfile, pin: { versions, partial, ...found.origin } };
  },

  async check(predicate, context) {
    const { package: name, lockfile } = predicate;
    const pin = pinOf(predicate);
    if (!lockfile) return unknown("no lockfile is named");
    const { lookUp } = await import("../lockfiles/find.ts");
    const found = await lookUp(await context.files(), name, lockfile, pin);
    if (!found) return unknown(`${lockfile} is missing, so ${name} cannot be looked up`);
    if (found.doubt && !pin.partial) return unknown(`${lockfile} looks cut off: ${found.doubt}`);
    if (!found.listed) return fail(`${name} is no longer in ${lockfile}`, [lockfile]);
    if (predicate.type === "dependency_exists") return pass();
    const before = pin.versions?.toSorted().join(", ");
    // A pin that does not cover the copies under an alias is not broken by them.
    if (before && before === found.ownVersions?.join(", ")) return pass();
    if (!found.versions || !before) return unknown(unversioned(name, lockfile));
    const now = found.versions.join(", ");
    if (before === now) return pass();
    return fail(`${name} went from ${before} to ${now} in ${lockfile}`, [lockfile]);
  },
};
