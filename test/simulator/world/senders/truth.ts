/**
 * What really happened outside the service. Each key has its states, oldest first. A state's
 * `content` is null while the thing does not exist, and `unchecked` says that its owner had doubts.
 */
export function createTruth({ scheduler }) {
  const states = [];
  return {
    states,
    /** Records one happening, which may concern several keys. Returns its number. */
    happen(contents, more = {}) {
      return states.push({ contents, time: scheduler.now, ...more }) - 1;
    },
  };
}
