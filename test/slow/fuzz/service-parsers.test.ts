import { InvalidArgumentError } from "commander";
import { describe, expect } from "vitest";
import { parseDuration } from "#cli/io/options.ts";
import { canonicalJson } from "#core/digest.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { URL_LIMITS } from "#core/limits.ts";
import { mapEvent } from "#core/mapping/map-event.ts";
import { parsePointer } from "#core/pointer.ts";
import { Refusal } from "#core/problem.ts";
import { observationInput } from "#core/schemas/observation.ts";
import { Unreadable } from "#core/unreadable.ts";
import { GitHubApi } from "#objects/source/kinds/github/api.ts";
import { keyProblem, matcherFor } from "#objects/source/kinds/github/paths.ts";
import { parseOpening, parsePush } from "#objects/source/kinds/github/push.ts";
import { PROVIDER_NAMES, providerNamed } from "#shared/providers/index.ts";
import { decodePage } from "#shared/url-check/charset.ts";
import { readContent } from "#shared/url-check/content.ts";
import { parseDocument } from "#shared/url-check/document.ts";
import { refuseUrl } from "#shared/url-check/guard.ts";
import { selectorProblem, selectText } from "#shared/url-check/html-text.ts";
import { retryAt } from "#shared/url-check/retry-after.ts";
import { conditionFor, confirms, validatorOf } from "#shared/url-check/validators.ts";
import { parseYaml } from "#shared/url-check/yaml-document.ts";
import { decodeJson } from "#worker/http/body.ts";
import { fuzzParser } from "./parser.ts";
import { HTML, OPENAPI, PUSH, YAML } from "./samples.ts";

const NOW = Date.UTC(2030, 0, 1);
const DATE = "Mon, 31 Dec 2029 23:00:00 GMT";
const PAGE = "https://docs.test/api.json";
const JSON_TEXTS = ['{"a":[1,-2.5e3,9007199254740992,null],"b\\"":{"a":"\\ud83d\\ude00\\\\"}}'];
const LONG = 200_000;

/** Ports whose `fetch` answers from memory, whatever the address. */
const portsFor = (answer) => ({
  fetch: async (url) => new Response(answer(url)),
  now: () => NOW,
  signal: new AbortController().signal,
});
/** Only what a header can carry reaches these parsers. */
const headerValue = (text) => text.replace(/[^\t\x20-\xff]/g, "");

fuzzParser("strict JSON", {
  samples: JSON_TEXTS,
  refuses: JsonError,
  cases: 500,
  pumpChars: LONG,
  parse(text) {
    const value = parseJson(text);
    expect(value).toEqual(JSON.parse(text));
    expect(canonicalJson(JSON.parse(canonicalJson(value)))).toBe(canonicalJson(value));
  },
});

fuzzParser("request bodies as bytes", {
  samples: [...JSON_TEXTS, '\xef\xbb\xbf{"a":"\xc3\xa9"}'],
  refuses: Refusal,
  parse: (text) => decodeJson(Buffer.from(text, "latin1")),
});

fuzzParser("durations", {
  samples: ["500ms", "1.5s", "7d"],
  refuses: InvalidArgumentError,
  parse: (text) =>
    expect(parseDuration(text)).toSatisfy((ms) => Number.isSafeInteger(ms) && ms > 0),
});

describe("what a watched URL answers", () => {
  fuzzParser("JSON documents", {
    samples: [JSON.stringify(OPENAPI)],
    refuses: Unreadable,
    pumpChars: LONG,
    parse: (text) => parseDocument(text, "application/json"),
  });
  fuzzParser("YAML documents", {
    samples: [YAML],
    refuses: Unreadable,
    parse: (text) => canonicalJson(parseYaml(text)),
  });
  fuzzParser("references between documents", {
    samples: [JSON.stringify(OPENAPI)],
    refuses: Unreadable,
    cases: 300,
    parse(text) {
      const spec = { type: "url_content", url: PAGE, pointer: "/paths/~1orders/get" };
      return readContent(
        spec,
        { response: new Response(text), url: PAGE },
        portsFor(() => text),
      );
    },
  });
  fuzzParser("JSON Pointers", {
    samples: ["/paths/~1orders/~0/0", "#/a%20b"],
    parse(text) {
      const steps = parsePointer(text);
      if (!steps || text.startsWith("#")) return;
      const escaped = steps.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`);
      expect(escaped.join("")).toBe(text);
    },
  });
  fuzzParser("HTML", {
    samples: [HTML],
    refuses: Unreadable,
    pumpChars: 20_000,
    parse: (text) => [selectText(text, undefined, false), selectText(text, "main p, pre", true)],
  });
  fuzzParser("CSS selectors", {
    samples: ['main#a > div:has(p) p:nth-child(2n+1), [id^="a" i]:not(.b)'],
    pumpChars: 400,
    parse: (text) => selectorProblem(text) ?? selectText(HTML, text, false),
  });
  fuzzParser("character sets", {
    samples: [
      `text/html; charset=shift_jis\n${HTML}`,
      '\n<?xml version="1" encoding="koi8-r"?>\xe9',
    ],
    parse(text) {
      const [type, ...body] = text.split("\n");
      expect(decodePage(Buffer.from(body.join("\n"), "latin1"), type).isWellFormed()).toBe(true);
    },
  });
  fuzzParser("ETags and dates", {
    samples: ['W/"41-gzip"', DATE],
    parse(text) {
      const value = headerValue(text);
      const response = new Response(null, { headers: { etag: value, "last-modified": value } });
      for (const type of ["url_etag", "url_last_modified"]) {
        const pin = validatorOf({ type, url: PAGE }, { response, url: PAGE }, NOW);
        if (!pin) continue;
        const placed = { ...pin, at: "page" };
        const condition = new Headers(conditionFor({ type, url: PAGE }, placed, PAGE));
        expect(Object.fromEntries(condition)).toEqual(
          type === "url_etag"
            ? { "if-none-match": value.replace(/^[ \t]+|[ \t]+$/g, "") }
            : { "if-modified-since": expect.stringMatching(/ \d\d:\d\d:\d\d GMT$/) },
        );
        expect(confirms(pin, response.headers)).toBe(true);
      }
    },
  });
  fuzzParser("Retry-After", {
    samples: [`120|${DATE}`, `Tue, 01 Jan 2030 00:05:00 GMT|${DATE}`],
    parse(text) {
      const [wait, date = ""] = headerValue(text).split("|");
      const at = retryAt(new Headers({ "retry-after": wait, date }), NOW) ?? NOW + 1;
      expect(Number.isInteger(at) && at > NOW && at <= NOW + URL_LIMITS.retryAfterMs).toBe(true);
    },
  });
  fuzzParser("addresses, which are judged and never called", {
    samples: ["https://docs.test:8443/a?b#c", "https://[2001:db8::1]/"],
    parse: (text) =>
      refuseUrl(text, { allowPrivate: false }) ?? expect(new URL(text).protocol).toBe("https:"),
  });
});

describe("what GitHub and other senders send", () => {
  fuzzParser("pushes", {
    samples: [JSON.stringify(PUSH)],
    refuses: SyntaxError,
    pumpChars: LONG,
    parse(text) {
      expect(parseOpening(text)?.paths ?? []).toEqual([]);
      const { paths = [], pushedAt = null } = parsePush(JSON.parse(text)) ?? {};
      expect(paths.filter((path) => typeof path !== "string")).toEqual([]);
      expect(pushedAt === null || Number.isFinite(pushedAt)).toBe(true);
    },
  });
  const entry = (path, type) => ({ path, type, mode: "100644", sha: PUSH.after });
  fuzzParser("answers of the API", {
    samples: ["ahead", "diverged"].map((status) =>
      JSON.stringify({
        object: { sha: PUSH.after },
        status,
        files: [{ filename: "b", previous_filename: "a" }],
        truncated: false,
        tree: [entry("src", "tree"), entry("src/a.ts", "blob")],
      }),
    ),
    refuses: Unreadable,
    async parse(text) {
      const repository = { apiUrl: "https://github.test", repository: "acme/app", token: "t" };
      const older = (url) =>
        url.includes(`trees/${PUSH.before}`) ? text.replaceAll("b", "c") : text;
      const api = new GitHubApi(repository, portsFor(older));
      await api.head(PUSH.ref);
      await api.diff(PUSH.before, PUSH.after);
    },
  });
  fuzzParser("globs in keys", {
    samples: [
      "src/**/*.{ts,tsx}",
      "app/(shop)/[id]/?age.*",
      "!**/@(a|b)/*a*",
      "a/{1..3}/b",
      "a/{1..30}/[![:digit:]]",
    ],
    cases: 400,
    pumpChars: 200,
    parse(text) {
      const key = `paths:${text}`.slice(0, 512);
      if (keyProblem(key)) return;
      for (const path of ["src/a/b.ts", "a".repeat(255), "a/".repeat(100)]) matcherFor(key)(path);
    },
  });
  fuzzParser("signature headers, of which no forged one is genuine", {
    samples: [
      `msg_1|${NOW / 1000}|v1,${"A".repeat(43)}= v1a,b|sha256=${"0".repeat(64)}|t=${NOW / 1000},v1=00|AA==|token`,
    ],
    parse(text) {
      const names = [
        ...["webhook-id", "webhook-timestamp", "webhook-signature", "x-hub-signature-256"],
        ...["stripe-signature", "x-shopify-hmac-sha256", "x-gitlab-token"],
      ];
      const values = headerValue(text).split("|");
      const headers = Object.fromEntries(names.map((name, index) => [name, values[index]]));
      for (const provider of PROVIDER_NAMES.map(providerNamed)) {
        const verifier = provider.verifier([`whsec_${"A".repeat(32)}`], headers, NOW);
        expect(typeof verifier === "string" || !verifier.genuine()).toBe(true);
      }
    },
  });
  fuzzParser("events under the ready mappings, which give only what a source can store", {
    samples: [
      '{"object":"event","type":"a.b","created":1,"data":{"id":"c","object":{"object":"a","id":"b"}}}',
      '{"id":820000000000000001,"admin_graphql_api_id":"gid://shopify/Order/1","updated_at":"2020-01-01 00:00:00 UTC"}',
    ],
    pumpChars: LONG,
    parse(body) {
      for (const { mapping } of PROVIDER_NAMES.map(providerNamed)) {
        for (const { at, flaw, ...said } of mapEvent(mapping, { body, topic: "orders/paid" }, NOW))
          if (!flaw) observationInput.parse(said);
      }
    },
  });
});
