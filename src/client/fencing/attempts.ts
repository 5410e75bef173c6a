import type { Transport } from "../transport.ts";

export class Attempts {
  constructor(
    readonly transport: Transport,
    readonly base: string,
  ) {}
}
