export const OPERATIONS_CODES = {} as const;
