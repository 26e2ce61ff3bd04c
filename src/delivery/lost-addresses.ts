import type pg from "pg";

/**
 * Results are held until their subscription has an address again. Applying the config gives one
 * to those that it declares; this gives the rest.
 */
export async function clearAddresses(client: pg.Client): Promise<string[]> {
  await client.query("delete from chat_users");
  const { rows } = await client.query<{ id: string; robot: string; channel: string | null; asks: boolean }>(`
    with gone as (delete from addresses where address::text like '%"sealed:%' returning conversation_key)
    update subscriptions s set status = 'paused', pause_reason = 'user_unreachable', paused_at = now()
    where (deleted_at is null or retired) and purpose = 'results'
      and (conversation_key in (select conversation_key from gone)
        or declared_as is not null and not exists (select from robots where id = s.robot_id and not managed))
    returning id, robot, channel,
      declared_as is null or exists (select from robots where id = s.robot_id and not managed) as asks`);
  await client.query(
    "update deliveries set status = 'held', retry_at = null where status = 'pending' and subscription_id = any($1)",
    [rows.map(({ id }) => id)],
  );
  return rows
    .filter(({ asks, channel }) => asks && channel)
    .map(({ id, robot, channel }) => `subscription ${id} of ${robot}: its address on ${channel} (rebind it)`);
}
