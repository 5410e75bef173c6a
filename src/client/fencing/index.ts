export type { Attempts } from "./attempts.ts";
