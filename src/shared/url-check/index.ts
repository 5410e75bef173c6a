export * from "#core/schemas/url-pin.ts";
export { refuseUrl } from "./guard.ts";
export { URL_LIMITS } from "./limits.ts";
export { readUrl, type UrlReading } from "./read.ts";
export * from "./verdict.ts";
