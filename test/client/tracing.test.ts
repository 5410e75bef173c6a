import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { context, defaultTextMapSetter, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { Miniflare } from "miniflare";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/index.ts";
import { templateOf } from "#client/tracing.ts";
import { bundleWorker } from "#test/support/bundle-worker.ts";
import { root } from "#test/support/cli.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";

const service = sharedService();
const artifact = { id: "plan", revision: 1 };
const GATE = { artifact, effect: { to: "PRIVATE" }, target: "shop", operation: "pay" };

let lineage;
beforeEach(async () => {
  lineage = service.freshLineage();
  await lineage.artifacts.publish({ id: "plan", kind: "plan", payload: {}, dependencies: [] });
});
afterEach(() => {
  trace.disable();
  context.disable();
});

/** @returns A function that gives the spans that have ended. */
function startTracing(config = {}) {
  const exporter = new InMemorySpanExporter();
  const spanProcessors = [new SimpleSpanProcessor(exporter)];
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors, ...config }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  return () => [...exporter.getFinishedSpans()];
}

const through = (fetch) =>
  new Stillholds({ url: service.url, key: ADMIN_KEY, fetch, baseDelayMs: 1 }).lineage(lineage.name);
const explain = ({ decisionId }) => service.stillholds.operations.explain(decisionId);
const traceparentOf = ({ traceId, spanId }) => `00-${traceId}-${spanId}-01`;

test("an allow and a denial are spans under the caller's, and each decision names its span", async () => {
  const ended = startTracing();
  const once = { ...GATE, onceKey: "PRIVATE" };
  const [parent, ...decisions] = await trace
    .getTracer("app")
    .startActiveSpan("work", async (span) => [
      span,
      await lineage.gate(once),
      await lineage.gate(once),
    ]);
  const spans = ended();
  const common = {
    name: "POST /v1/lineages/{lineage}/gate",
    kind: SpanKind.CLIENT,
    status: { code: SpanStatusCode.UNSET },
    parentSpanContext: parent.spanContext(),
  };
  expect(spans).toMatchObject([
    { ...common, attributes: { "stillholds.allowed": true, "stillholds.lineage": lineage.name } },
    {
      ...common,
      attributes: { "stillholds.allowed": false, "stillholds.code": "effect_already_used" },
    },
  ]);
  expect(JSON.stringify(spans.map((span) => span.attributes))).not.toContain("PRIVATE");
  for (const [index, span] of spans.entries()) {
    expect(span.attributes["stillholds.decision_id"]).toBe(decisions[index].decisionId);
    const { decision, events } = await explain(decisions[index]);
    const traceparent = traceparentOf(span.spanContext());
    expect([decision.traceparent, events[0].data.traceparent]).toEqual([traceparent, traceparent]);
  }
});

test("calls that overlap keep their own traces, and one with none gets none", async () => {
  const ended = startTracing();
  const untraced = through((url, { headers: { traceparent: _, ...headers }, ...init }) =>
    fetch(url, { ...init, headers }),
  );
  const decisions = await Promise.all([lineage, untraced, lineage].map((one) => one.gate(GATE)));
  const spans = new Map(ended().map((span) => [span.attributes["stillholds.decision_id"], span]));
  const own = decisions.map(({ decisionId }) => traceparentOf(spans.get(decisionId).spanContext()));
  const stored = await Promise.all(decisions.map(explain));
  expect(stored.map(({ decision }) => decision.traceparent)).toEqual([own[0], undefined, own[2]]);
});

test("without a tracer no header is sent, and history holds nothing about a trace", async () => {
  const sent = [];
  const decision = await through((url, init) => {
    sent.push(...Object.keys(init.headers));
    return fetch(url, init);
  }).gate(GATE);
  expect(sent).toEqual(["authorization", "content-type"]);
  expect(JSON.stringify(await explain(decision))).not.toMatch(/trace/i);
});

test("a call that throws is an error with its code, and without the key that it named", async () => {
  const ended = startTracing();
  const path = `${lineage.base}/observations/PRIVATE`;
  await expect(lineage.transport.get(path)).rejects.toMatchObject({ code: "fact_not_found" });
  const [{ name, status, attributes, events }] = ended();
  expect([name, status]).toEqual([
    "GET /v1/lineages/{lineage}/observations/{id}",
    { code: SpanStatusCode.ERROR },
  ]);
  expect(attributes).toMatchObject({
    "error.type": "fact_not_found",
    "http.response.status_code": 404,
  });
  expect(JSON.stringify([attributes, events])).not.toContain("PRIVATE");
});

test("retries share one span, and an instrumented fetch adds no second traceparent", async () => {
  const ended = startTracing();
  let tries = 0;
  const instrumented = through(async (url, init) => {
    if (++tries === 1) throw new TypeError("The connection failed.");
    const span = trace.getTracer("http").startSpan("POST");
    const added = {};
    const inSpan = trace.setSpan(context.active(), span);
    new W3CTraceContextPropagator().inject(inSpan, added, defaultTextMapSetter);
    const headers = [...Object.entries(init.headers), ...Object.entries(added)];
    return fetch(url, { ...init, headers }).finally(() => span.end());
  });
  const decision = await instrumented.gate(GATE);
  const spans = ended();
  expect(spans).toHaveLength(1);
  expect((await explain(decision)).decision.traceparent).toBe(
    traceparentOf(spans[0].spanContext()),
  );
});

test("a trace that is not sampled still reaches the decision", async () => {
  const ended = startTracing({ sampler: new AlwaysOffSampler() });
  const { decision } = await explain(await lineage.gate(GATE));
  expect([decision.traceparent, ended()]).toEqual([expect.stringMatching(/^00-.{49}-0[02]$/), []]);
});

test.each(["onStart", "onEnd"])(
  "a span processor that throws in %s costs no allow",
  async (hook) => {
    const fail = () => {
      throw new Error("The processor is broken.");
    };
    startTracing({ spanProcessors: [{ onStart() {}, onEnd() {}, [hook]: fail }] });
    expect((await lineage.gate(GATE)).allowed).toBe(true);
  },
);

test("each route's span has a name of its own, with none of the ids", async () => {
  const { paths } = await (await fetch(`${service.url}/openapi.json`)).json();
  const routes = Object.keys(paths);
  const names = routes.map((route) =>
    templateOf(`${route.replace(/\{\w+\}/g, "PRIVATE")}?PRIVATE`),
  );
  expect(names.filter((name) => name.includes("PRIVATE"))).toEqual([]);
  expect(new Set(names).size).toBe(routes.length);
  expect(names).toContain("/v1/lineages/{lineage}/artifacts/{id}/{revision}/retire");
});

test("nothing that is built imports OpenTelemetry, so a bundler does not need it", () => {
  const dist = join(root, "dist");
  const importing = readdirSync(dist).filter(
    (file) =>
      /\.(js|ts)$/.test(file) &&
      /(from|import|require)[ (]+"@opentelemetry/.test(readFileSync(join(dist, file), "utf8")),
  );
  expect(importing).toEqual([]);
});

test("the built SDK, bundled into a Worker, makes its span and sends it", async () => {
  const worker = new Miniflare({
    modules: [await bundleWorker("test/fixtures/tracing/traced-worker.mjs")],
    compatibilityDate: "2026-04-26",
    compatibilityFlags: ["nodejs_compat"],
    cf: false,
  });
  onTestFinished(() => worker.dispose());
  const body = JSON.stringify({
    url: service.url,
    key: ADMIN_KEY,
    lineage: lineage.name,
    gate: GATE,
  });
  const response = await worker.dispatchFetch("http://worker/", { method: "POST", body });
  const { decision, spans } = await response.json();
  const [call, work] = spans;
  expect(call.traceId).toBe(work.traceId);
  expect((await explain(decision)).decision.traceparent).toBe(traceparentOf(call));
});
