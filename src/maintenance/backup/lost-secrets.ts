import type pg from "pg";
import { isSealed } from "../../db/vault.ts";
import { parseJson, stringifyJson } from "../../lib/json.ts";
import { formatPath } from "../../lib/tree.ts";
import type { RobotFields } from "../../robots/definition/schema.ts";
import { mapSecrets } from "../../robots/definition/secrets.ts";

/** Gives the secrets that were set over the API. Those of the config file come back with it. */
async function clearRobots(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ id: string; member_id: string; fields: string; asks: boolean }>(
    "select id, member_id, fields::text, not managed and deleted_at is null as asks from robots order by member_id",
  );
  const lost: string[] = [];
  for (const { id, member_id, fields, asks } of rows) {
    const cleared = mapSecrets(parseJson(fields) as RobotFields, (text, path) => {
      if (!isSealed(text)) return text;
      if (asks) lost.push(`robot ${member_id}: ${formatPath(path)}`);
      return "";
    });
    const webhook = cleared.robot_config?.delivery?.webhook;
    if (webhook?.targets) webhook.targets = webhook.targets.filter(({ url }) => url);
    await client.query("update robots set fields = $1 where id = $2", [stringifyJson(cleared), id]);
  }
  return lost;
}

/**
 * Results are held until their subscription has an address again. Applying the config gives one
 * to those that it declares; this gives the rest.
 */
async function clearAddresses(client: pg.Client): Promise<string[]> {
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

/** Takes out all that was sealed with a key that is lost, and gives what people must enter again. */
export async function clearSealed(client: pg.Client): Promise<string[]> {
  await client.query(`
    update executions set catalog_id = null where catalog_id is not null;
    delete from catalogs;
    update config_file set sealed_text = '';
    update channels set settings = '{}', deleted_at = coalesce(deleted_at, now());
    update inbound_events set sealed_event = null where sealed_event is not null;
    delete from chat_users`);
  return [...(await clearRobots(client)), ...(await clearAddresses(client))];
}
