import { sql } from "kysely";

// Holds are timed by the database's clock, which every server shares.

export const inSeconds = (seconds: number) => sql<Date>`now() + ${seconds} * interval '1 second'`;

/** A hold that ends much further off than any is given for was taken before the clock was set back. */
export const hasLapsed = (column: string, termSeconds: number) =>
  sql<boolean>`${sql.ref(column)} not between now() and ${inSeconds(2 * termSeconds)}`;
