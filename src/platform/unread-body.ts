import { SERVICE_LIMITS } from "#core/limits.ts";
import { eachChunk } from "#shared/body.ts";
import { within } from "./deadline.ts";

/**
 * Reads and drops what is left of a request's body. The runtime resets a connection whose body was
 * left unread, and the sender's next request would be lost with it. A body that is very large or
 * very slow is given up, and its connection with it.
 */
export async function dropUnreadBody({ body, headers }: Request): Promise<void> {
  const { droppedBodyBytes, droppedBodyMs } = SERVICE_LIMITS;
  if (!body || body.locked) return;
  if (Number(headers.get("content-length")) > droppedBodyBytes) return;
  const dropping = eachChunk({ body, keepOpen: true }, droppedBodyBytes, () => {});
  await within(droppedBodyMs, dropping).catch(() => {});
}
