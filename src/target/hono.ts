import { createHandler, type FencedOptions } from "./handler.ts";

/** The part of Hono's context that the middleware needs, so that Hono need not be installed. */
export interface HonoContext {
  req: {
    raw: Request;
    arrayBuffer(): Promise<ArrayBuffer>;
    param(name: string): string | undefined;
    header(name: string): string | undefined;
  };
}

/**
 * Hono middleware that answers every POST by the wire profile, and passes other methods on.
 *
 * @example
 * app.post("/orders/:id/refund", bearerAuth({ token }), fenced({ store, etag, write }));
 */
export function fenced<Transaction, Effect = unknown, Context extends HonoContext = HonoContext>(
  options: FencedOptions<Transaction, Effect, Context>,
): (context: Context, next: () => Promise<void>) => Promise<Response | undefined> {
  const handle = createHandler(options);
  return async (context, next) => {
    const { raw } = context.req;
    if (raw.method !== "POST") {
      await next();
      return undefined;
    }
    if (!raw.bodyUsed) return handle(raw, context);
    // Earlier middleware has read the body, and Hono kept it.
    const body = await context.req.arrayBuffer();
    return handle(new Request(raw.url, { method: "POST", headers: raw.headers, body }), context);
  };
}
