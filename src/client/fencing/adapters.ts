import type { Transport } from "../transport.ts";

export class Adapters {
  constructor(readonly transport: Transport) {}
}
