import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, PageQuery } from "../lib/page.ts";

/** One page of an ordered query, with the count of all its rows. */
export async function readPage<DB, TB extends keyof DB, Row>(
  query: SelectQueryBuilder<DB, TB, Row>,
  { page, pagesize }: PageQuery,
): Promise<Page<Row>> {
  const offset = (page - 1) * pagesize;
  const data = (await query.limit(pagesize).offset(offset).execute()) as Row[];
  // A search that fills no page has just read everything, and need not do so again to count.
  const isLast = data.length < pagesize && (data.length > 0 || page === 1);
  if (isLast) return { data, total: offset + data.length, page, pagesize };
  const { total } = await query
    .clearSelect()
    .clearOrderBy()
    .select(sql`count(*)`.as("total"))
    .$castTo<{ total: number }>()
    .executeTakeFirstOrThrow();
  return { data, total, page, pagesize };
}

/** An `ilike` pattern that finds `text` anywhere, with its own wildcards made literal. */
export const containing = (text: string) => `%${text.replace(/[\\%_]/g, "\\$&")}%`;
