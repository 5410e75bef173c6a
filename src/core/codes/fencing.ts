export const FENCING_CODES = {} as const;
