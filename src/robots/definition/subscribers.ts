import { readChannels } from "../../channels/store.ts";
import type { Tx } from "../../db/core.ts";
import {
  declareDestination,
  declareMailboxes,
  declarePersonal,
  declareTargets,
} from "../../delivery/declarations.ts";
import { declareSubscriptions } from "../../delivery/declared.ts";
import type { Targets } from "../../delivery/schema.ts";
import { markPersonal } from "../../delivery/subscriptions.ts";
import { toLocale } from "../../lib/locale.ts";
import { syncSchedules } from "../schedule/schedules.ts";
import type { RobotFields } from "./schema.ts";
import { aboutRobot, type Robot } from "./store.ts";

/** Saved targets have been through the schema; only their defaults are missing. */
function withDefaults({
  email,
  webhook,
  process,
}: NonNullable<RobotFields["robot_config"]>["delivery"] = {}): Targets {
  return {
    email: { enabled: email?.enabled ?? true, targets: email?.targets ?? [] },
    webhook: {
      enabled: webhook?.enabled ?? true,
      targets: (webhook?.targets ?? []).map(({ url, method = "POST", headers, secret }) => ({
        url,
        method,
        headers,
        secret,
      })),
    },
    process: {
      enabled: process?.enabled ?? true,
      targets: (process?.targets ?? []).map(({ process, args }) => ({ process, args })),
    },
  };
}

export const subjectOf = (robot: Robot) => ({
  ...aboutRobot(robot),
  owner_user_id: robot.created_by,
  personal: robot.spec.robot_config.per_subscriber,
  locale: toLocale(robot.spec.robot_config.default_locale),
});

/**
 * Brings a locked robot's subscriptions and schedules in line with its settings. `trusted` says
 * whether its webhook URLs may be private ones; left out, that stays as it was.
 */
export async function syncSubscribers(
  tx: Tx,
  robot: Robot,
  { trusted }: { trusted?: boolean },
): Promise<void> {
  const { deliver = [], delivery } = robot.fields.robot_config ?? {};
  const subject = subjectOf(robot);
  const targets = withDefaults(delivery);
  const channels =
    deliver.length > 0 || delivery?.email ? Object.entries(await readChannels(tx, robot.workspace_id)) : [];
  const [mailChannel] = channels.find(([, { platform }]) => platform === "email") ?? [];
  const declare = subject.personal ? declarePersonal : declareDestination;
  const declared = deliver.flatMap((destination) =>
    channels
      .filter(([name]) => name === destination.channel)
      .map(([, { platform }]) => declare(tx.vault, destination, platform, deliver)),
  );
  const mailboxes = declareMailboxes(tx.vault, targets, mailChannel ?? "");
  // A robot whose channel has gone can still be paused, and that must not cancel what it holds.
  if (declared.length === deliver.length && (mailChannel || mailboxes.length === 0))
    await declareSubscriptions(tx, subject, [
      ...declared,
      ...mailboxes,
      ...declareTargets(tx.vault, targets, trusted),
    ]);
  await markPersonal(tx, robot.id, subject.personal);
  await syncSchedules(tx, robot);
}
