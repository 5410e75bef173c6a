/**
 * Throw it from `etag` or `write` to refuse an effect for good. The transaction is rolled back and
 * the attempt is stored as `not_committed`. Any other error stores nothing, so the attempt can be
 * sent again.
 *
 * @example if (effect.amount > order.paid) throw new Rejection({ code: "more_than_paid" });
 */
export class Rejection extends Error {
  override name = "Rejection";
  /** @param result JSON that is handed to the caller. */
  constructor(readonly result?: unknown) {
    super("The target rejected the effect.");
  }
}
