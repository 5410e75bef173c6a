/** A reading that cannot be finished. Its message is safe to show: it quotes no secret. */
export class Unreadable extends Error {
  override name = "Unreadable";
  constructor(
    message: string,
    /** The time before which the server asked not to be called again. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}
