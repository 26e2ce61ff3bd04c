import { expect, test } from "vitest";
import { migrations } from "../../src/db/migrations/index.ts";
import { createDatabase, query } from "../support/database.ts";

const IN_FIRST_RELEASE = 9;

/** A result sent to a chat before a rebind, a mailbox subscribed twice, and a robot retired after one unsubscribe. */
const STORED = `
insert into channels (name, platform, settings) values ('a', 'slack', '{}'), ('b', 'telegram', '{}'), ('mail', 'email', '{}');
insert into conversations (key, workspace_id) select unnest(array[
  'slack:group:old', 'telegram:group:new', 'email:endpoint:1', 'email:endpoint:2', 'email:endpoint:3']), 'default';
insert into addresses values
  ('slack:group:old', 'a', '{"to": "sealed:C1"}'), ('telegram:group:new', 'b', '{"to": "sealed:-1"}'),
  ('email:endpoint:1', 'mail', '{"to": "sealed:ann"}'), ('email:endpoint:2', 'mail', '{"to": "sealed:ann"}'),
  ('email:endpoint:3', 'mail', '{"to": "sealed:bob"}');
insert into robots (member_id, workspace_id, created_by, fields, managed, created_at, updated_at, deleted_at)
values ('bot', 'default', 'usr_admin', '{}', true, '2027-01-01', '2027-01-01', '2027-01-03');
insert into subscriptions (id, workspace_id, robot_id, channel, platform, conversation_key, owner_user_id, created_at, deleted_at) values
  ('rebound', 'default', 1, 'b', 'telegram', 'telegram:group:new', 'usr_admin', '2027-01-01', '2027-01-03'),
  ('unsubscribed', 'default', 1, 'mail', 'email', 'email:endpoint:1', 'usr_admin', '2027-01-01', '2027-01-02');
insert into deliveries (id, workspace_id, subscription_id, kind, content, causes, status, created_at, sent_at) values
  ('after', 'default', 'rebound', 'result', '{}', '{}', 'failed', '2027-01-02', null),
  ('before', 'default', 'rebound', 'result', '{}', '{}', 'sent', '2027-01-01', '2027-01-01');
insert into sent_parts values ('before', 'slack:group:old', 0, '1');`;

test("an upgrade works out where deliveries went, which mailboxes are one, and what was retired with its robot", async () => {
  const url = await createDatabase("template0");
  await query(url, migrations.toSpliced(IN_FIRST_RELEASE, 0, STORED).join(";"));
  expect(await query(url, "select id, channel, platform from deliveries order by id")).toEqual([
    { id: "after", channel: "b", platform: "telegram" },
    { id: "before", channel: "a", platform: "slack" },
  ]);
  expect(
    await query(
      url,
      "select array_agg(key order by key) as keys from conversations group by recipient having count(*) > 1",
    ),
  ).toEqual([{ keys: ["email:endpoint:1", "email:endpoint:2"] }]);
  expect(await query(url, "select id from subscriptions where retired")).toEqual([{ id: "rebound" }]);
});
