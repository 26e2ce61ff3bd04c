const PAGE_SIZE = 100;

/** Every item of a list that comes in pages: `listAll((page) => api.listRobots(page))`. */
export async function listAll<Item>(
  read: (page: { page: number; pagesize: number }) => Promise<{ data: Item[]; total: number }>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; ; page++) {
    const { data, total } = await read({ page, pagesize: PAGE_SIZE });
    items.push(...data);
    if (data.length === 0 || items.length >= total) return items;
  }
}
