import type { HoldAnswer, HoldRequest, SentValue, WantedValues } from "../hold.ts";
import type { Idempotent } from "../idempotency-key.ts";
import type { PageQuery } from "../schemas/fields.ts";
import type { OutboxStatus } from "../schemas/lineage.ts";
import type { ObservationInput, ObservationPage } from "../schemas/observation.ts";
import type * as S from "../schemas/source.ts";
import type { Nothing } from "./call.ts";

export interface SourceCalls {
  put(input: S.SourceInput & Idempotent): S.PutAnswer;
  status(input: Nothing): { source: S.SourceStatus };
  remove(input: Nothing): S.Settlement;
  rotateSecret(input: S.RotateInput & Idempotent): S.RotateAnswer;
  export(input: PageQuery): S.SourceExport;
  restore(input: S.RestoreInput): S.PutAnswer;
  /** Moves waiting events to D1, if D1 takes them. */
  flush(input: Nothing): OutboxStatus;

  observe(input: ObservationInput): S.SourceObserveAnswer;
  read(input: S.ReadInput): S.ReadAnswer;
  listObservations(input: PageQuery): ObservationPage;
  refresh(input: S.RefreshInput): S.RefreshAnswer;
  settle(input: { change?: number | undefined }): S.Settlement;
  /** `upload` names a request that the object's own `fetch` handler has taken. */
  webhook(input: { upload: number }): S.WebhookAnswer;

  hold(input: HoldRequest): HoldAnswer;
  values(input: { wanted: WantedValues[] }): { incarnation: string; values: SentValue[] };
  /** A fenced effect has shown that these facts have left these generations. */
  moved(input: { facts: { key: string; generation: number }[] }): S.Settlement;
  /** Has the source check itself after a delay. */
  wake(input: { delayMs: number }): Nothing;
  /** Wakes other sources on Cron's behalf, out of this object's own subrequests. */
  relay(input: { wakes: { name: string; delayMs: number }[] }): { failed: string[] };
}
