export const SOURCE_CODES = {} as const;
