const MIB = 1024 * 1024;

/** What one reading of a URL may cost. */
export const URL_LIMITS = {
  /** For the whole reading: every redirect, the body and any documents it refers to. */
  timeoutMs: 10_000,
  redirects: 5,
  /** After decompression, over all the documents of one reading. */
  bodyBytes: 16 * MIB,
  /** HTML and YAML grow many times over when parsed. */
  markupChars: 4 * MIB,
  /** A page's tags times their deepest nesting, which is what parsing it can cost. */
  htmlSteps: 1_000_000_000,
  /** Brackets that are open at once. */
  yamlLevels: 2048,
  /** Each is looked for among all the others. */
  yamlAliases: 10_000,
  /** Elements visited to match one selector and read the text under it. */
  selectorSteps: 20_000_000,
  /** Other files that the `$ref`s under one pointer may lead to. */
  documents: 16,
  /** Values in one document, counted after YAML aliases are expanded. */
  values: 2_000_000,
  /** References that a pointer may pass through on its way. */
  referenceHops: 32,
  validatorChars: 512,
  /** A longer `Retry-After` is cut to this. */
  retryAfterMs: 24 * 3_600_000,
  /** Long enough for a clock that shows seconds to move. */
  secondLookMs: 1100,
} as const;
