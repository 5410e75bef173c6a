const INTO_OUTBOX = /^insert into (outbox |small_store .*'outbox')/s;

/** An object's database, with `onEvent` told of each event once the transaction that wrote it commits. */
export function tapEvents(database, onEvent) {
  const written = [];
  let depth = 0;
  return {
    all(text, values) {
      const rows = database.all(text, values);
      // A row that comes with its id is an old one, which the store is moving.
      if (INTO_OUTBOX.test(text) && values[0] === null) written.push(values.slice(-2));
      return rows;
    },
    transaction(work) {
      const before = written.length;
      depth++;
      try {
        return database.transaction(work);
      } catch (error) {
        written.length = before;
        throw error;
      } finally {
        if (--depth === 0) for (const [hash, body] of written.splice(0)) onEvent(hash, body);
      }
    },
  };
}
