import { Hono } from "hono";
import type { Env } from "#platform/env.ts";
import { dropUnreadBody } from "#platform/unread-body.ts";
import { serveConsole, toConsole } from "./http/console-files.ts";
import { failure, preflight, problem } from "./http/respond.ts";
import { serveRoute } from "./http/serve-route.ts";
import { routes } from "./routes/index.ts";

export const app = new Hono<{ Bindings: Env }>();

app.use(async (hono, next) => {
  await next();
  // With neither header, no body is coming over a connection that waits for its end.
  const { headers } = hono.req.raw;
  if (headers.has("content-length") || headers.has("transfer-encoding"))
    await dropUnreadBody(hono.req.raw);
});

for (const route of routes) {
  app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), (hono) => serveRoute(route, hono));
}

app.get("/", (hono) =>
  hono.req.header("accept")?.includes("text/html") ? toConsole() : noRoute(),
);
app.get("/console", toConsole);
app.get("/console/*", async ({ req, env }) => (await serveConsole(req.raw, env)) ?? noRoute());

app.onError(failure);

app.notFound(({ req: { method, path } }) => {
  if (method === "OPTIONS") return preflight();
  // Middleware matches every path, under the method ALL.
  const allowed = ["GET", "PUT", "POST", "DELETE"].filter((other) =>
    app.router.match(other, path)[0].some(([[, route]]) => route.method === other),
  );
  if (allowed.length > 0) {
    const allow = allowed.join(", ");
    return problem({ code: "method_not_allowed", detail: `This route takes ${allow}.` }, { allow });
  }
  return noRoute();
});

function noRoute(): Response {
  return problem({
    code: "route_not_found",
    detail:
      "No route has this path. /openapi.json lists them. A / inside a key or an id is written %2F.",
  });
}
