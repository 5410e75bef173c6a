import { sql } from "drizzle-orm";
import { lineageOfStream } from "#core/decision-record.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { fitPage } from "#core/paging.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Databases } from "#platform/databases.ts";
import { withHistoryOf } from "#platform/history/placement.ts";
import { toEvent } from "#platform/history/store.ts";

const PAGE_REVISIONS = 1000;
const PAGE_CHARS = 2_000_000;

/**
 * The `artifact.published` events of all that a decision rested on, newest first. A digest can recur
 * after a restore, so each step takes the last publication before the event that names it.
 */
export function publicationsBehind(
  env: Databases,
  { stream, seq, data }: HistoryEvent,
  before: number = seq,
): Promise<{ events: HistoryEvent[]; complete: boolean; next: number | null }> {
  return withHistoryOf(env, { kind: "lineage", name: lineageOfStream(stream) }, async (db) => {
    const found = await db.get<{ size: number; missing: number; page: string }>(sql`
      with recursive closure(id, seq, chars) as (
        select max(id), seq, length(body) from events
        where subject = ${data.closureDigest} and +stream = ${stream} and +seq < ${seq}
        union
        select parent.id, parent.seq, length(parent.body)
        from closure cross join events child on child.id = closure.id
        cross join json_each(child.body, '$.data.dependencies') pin
        left join events parent on parent.id = (
          select max(id) from events
          where subject = pin.value ->> 'closureDigest' and +stream = ${stream} and +seq < child.seq
        )
        where pin.value ->> 'required' and pin.value ->> 'closureDigest' is not null
        limit ${SERVICE_LIMITS.explainedRevisions}
      )
      select count(*) as size, count(*) - count(id) as missing, (
        select json_group_array(json_array(id, seq, chars))
        from (select * from closure where seq < ${before} order by seq desc limit ${PAGE_REVISIONS + 1})
      ) as page from closure`);
    const candidates: [id: number, seq: number, chars: number][] = JSON.parse(found.page);
    const page = fitPage(candidates.slice(0, PAGE_REVISIONS), PAGE_CHARS, ([, , chars]) => chars);
    const rows = await db.all<{ body: string; hash: string }>(sql`
      select body, hash from events
      where id in (select value ->> 0 from json_each(${JSON.stringify(page)})) order by id desc`);
    return {
      events: rows.map(toEvent),
      complete: found.missing === 0 && found.size < SERVICE_LIMITS.explainedRevisions,
      next: candidates.length > page.length ? (page.at(-1)?.[1] ?? null) : null,
    };
  });
}
