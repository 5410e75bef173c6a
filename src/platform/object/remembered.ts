/**
 * Keeps something derived from an object's rows in memory, until a rollback or a restart.
 *
 * @example const settings = remembered((context) => loadSettings(context));
 */
export function remembered<Context extends { memory: object }, T extends object>(
  load: (context: Context) => T,
): (context: Context) => T {
  const values = new WeakMap<object, T>();
  return (context) => {
    let value = values.get(context.memory);
    if (value === undefined) {
      value = load(context);
      values.set(context.memory, value);
    }
    return value;
  };
}
