export interface Locked {
  name: string;
  /** Absent for an entry that fixes no version, such as an editable install or a range. */
  version?: string;
  /** The package is installed under an alias, and this is its real name. */
  aliased?: true;
}

export interface Lock {
  packages: Locked[];
  /** Packages that entries depend on. One that has no entry shows that the file was cut off. */
  required?: string[];
  /** Another sign that the file was cut off at a place where it still parses. */
  doubt?: string;
  /** Further files that belong to this one, relative to its folder. */
  includes?: string[];
}

export interface LockFormat {
  /** Throws if the text is not a whole file of this format. */
  parse(text: string): Lock;
  /** Python's names ignore case, and treat `-`, `_` and `.` alike. */
  python?: boolean;
  ignoresCase?: boolean;
}

export const textOf = (value: unknown) => (typeof value === "string" && value) || undefined;

/** Splits `@scope/name@rest` at the `@` that ends the name. */
export function splitName(text: string): [name: string, rest: string] {
  const at = text.indexOf("@", 1);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

/** The commit of a git source, which can move while the version stays. */
export function withRevision(locked: Locked, revision: string | undefined): Locked {
  return locked.version && revision
    ? { ...locked, version: `${locked.version}#${revision}` }
    : locked;
}

/** An npm alias is found under the name that it was given, and under its `real` one. */
export function underBothNames(locked: Locked, real: string | undefined): Locked[] {
  return real && real !== locked.name
    ? [locked, { ...locked, name: real, aliased: true }]
    : [locked];
}
