import { createHandler, type FencedOptions } from "./handler.ts";

/** The part of Hono's context that the middleware needs, so that Hono need not be installed. */
export interface HonoContext {
  req: {
    raw: Request;
    arrayBuffer(): Promise<ArrayBuffer>;
    param(name: string): string | undefined;
    header(name: string): string | undefined;
  };
  res?: Response;
  header?(name: string, value: string, options: { append: boolean }): void;
}

/** Keeps proxies from compressing an answer that has an ETag, which would weaken it. */
function keepEtagStrong(context: HonoContext): void {
  const headers = context.res?.headers;
  if (headers?.has("etag") && !/\bno-transform\b/i.test(headers.get("cache-control") ?? ""))
    context.header?.("cache-control", "no-transform", { append: true });
}

/**
 * Hono middleware that answers every POST by the wire profile, and passes other methods on. To
 * an answer of theirs that has an ETag, it adds `Cache-Control: no-transform`.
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
      keepEtagStrong(context);
      return undefined;
    }
    if (!raw.bodyUsed) return handle(raw, context);
    // Earlier middleware has read the body, and Hono kept it.
    const body = await context.req.arrayBuffer();
    return handle(new Request(raw.url, { method: "POST", headers: raw.headers, body }), context);
  };
}
