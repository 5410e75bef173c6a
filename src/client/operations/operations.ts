import type { Transport } from "../transport.ts";

export class Operations {
  constructor(readonly transport: Transport) {}
}
