import { sql } from "kysely";
import type { Actor } from "../../access/actor.ts";

import type { Core } from "../../db/core.ts";
import type { PersonalSettings } from "../../delivery/schema.ts";
import { allSubscriptions } from "../../delivery/subscriptions.ts";
import { suggest } from "../../lib/text.ts";
import type { Fault, Path } from "../../lib/tree.ts";
import type { Execution } from "../../runs/store.ts";
import { type ClockSpec, Zone } from "../schedule/schema.ts";
import type { RobotConfig, RobotFields, RobotSpec } from "./schema.ts";

export const inZoneOf = (
  subscription: { settings: PersonalSettings } | undefined,
  clock: ClockSpec,
): ClockSpec => ({
  ...clock,
  tz: subscription?.settings.tz ?? clock.tz,
});

export const findSubscriber = async (core: Core, id: string | null) =>
  id ? allSubscriptions(core).where("id", "=", id).executeTakeFirst() : undefined;

/** For rows with a `subscription_id`: a personal run or receipt is seen by its subscriber and by admins alone. */
export const seenBy = ({ role, userId }: Actor) =>
  role === "admin"
    ? sql<boolean>`true`
    : sql<boolean>`(subscription_id is null or subscription_id in (select id from subscriptions where owner_user_id = ${userId}))`;

/** The robot's fields without its subscribers' addresses and settings. */
export const withoutSubscribers = (fields: RobotFields): RobotFields =>
  fields.robot_config?.per_subscriber
    ? { ...fields, robot_config: { ...fields.robot_config, deliver: undefined } }
    : fields;

/** What a personal run's prompts say of the person that it is for. */
export function describeSubscriber({ settings: { subscriber } }: Execution, { robot_config }: RobotSpec) {
  if (!subscriber) return undefined;
  const given = Object.entries(robot_config.settings).map(
    ([name, meaning]) =>
      `${name} (${meaning}): ${Object.hasOwn(subscriber, name) ? subscriber[name] : "not given"}`,
  );
  return ["This run is for one person, who alone gets its result.", ...given].join("\n");
}

/** What is wrong with one subscriber's settings. */
export function checkSettings(
  { per_subscriber, settings }: RobotConfig,
  given: PersonalSettings,
  path: Path,
): Fault[] {
  if (!per_subscriber)
    return Object.keys(given).length > 0
      ? [{ path, message: "Only a robot with per_subscriber: true takes settings." }]
      : [];
  const known = [...Object.keys(settings), "tz"];
  const zoneFault = given.tz && Zone.safeParse(given.tz).error?.issues[0]?.message;
  return [
    ...Object.keys(given)
      .filter((name) => !known.includes(name))
      .map((name) => ({
        path: [...path, name],
        message: `There is no such setting. ${suggest(name, known)}`,
      })),
    ...Object.entries(settings)
      .filter(([name]) => !Object.hasOwn(given, name))
      .map(([name, meaning]) => ({ path: [...path, name], message: `This is required: ${meaning}` })),
    ...(zoneFault ? [{ path: [...path, "tz"], message: zoneFault }] : []),
  ];
}

export function checkPersonal(config: RobotConfig): Fault[] {
  const { per_subscriber, settings, deliver, delivery } = config;
  const faults = deliver.flatMap((each, at) =>
    checkSettings(config, each.with ?? {}, ["robot_config", "deliver", at, "with"]),
  );
  if (!per_subscriber && Object.keys(settings).length > 0)
    faults.push({
      path: ["robot_config", "settings"],
      message: "Subscribers give these only if per_subscriber is true.",
    });
  if (per_subscriber && Object.values(delivery).some((kind) => kind?.enabled && kind.targets.length > 0))
    faults.push({
      path: ["robot_config", "delivery"],
      message: "A personal robot's results go to its subscribers alone. Use deliver.",
    });
  return faults;
}
