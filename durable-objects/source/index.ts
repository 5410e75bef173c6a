import { DurableObject } from "cloudflare:workers";
import type { Env } from "../../src/platform/env.ts";

export class Source extends DurableObject<Env> {}
