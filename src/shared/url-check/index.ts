export { URL_LIMITS } from "#core/limits.ts";
export * from "#core/schemas/url-pin.ts";
export { Unreadable } from "#core/unreadable.ts";
export { refuseUrl } from "./guard.ts";
export { readUrl, type UrlReading } from "./read.ts";
export * from "./verdict.ts";
