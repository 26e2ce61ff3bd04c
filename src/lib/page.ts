import { z } from "zod";

const MAX_PAGE_SIZE = 100;

export const PageQuery = z.object({
  page: z.coerce.number().int().min(1).max(1_000_000).default(1),
  pagesize: z.coerce
    .number()
    .int()
    .min(1)
    .default(20)
    .overwrite((size) => Math.min(size, MAX_PAGE_SIZE)),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const pageOf = <S extends z.ZodType>(item: S) =>
  z.object({ data: z.array(item), total: z.int(), page: z.int(), pagesize: z.int() });

export interface Page<T> extends PageQuery {
  data: T[];
  total: number;
}

export const mapPage = <T, U>(page: Page<T>, change: (item: T) => U): Page<U> => ({
  ...page,
  data: page.data.map(change),
});
