export const SOURCE_CODES = {
  bad_signature: { status: 401, title: "The webhook's signature does not hold" },
  wrong_source_kind: { status: 409, title: "This kind of source does not take the call" },
  url_refused: { status: 422, title: "The service may not call this URL" },
  too_many_globs: { status: 422, title: "The source watches too many globs" },
} as const;
