import { rememberSettings } from "../delivery/chat-users.ts";
import { pauseNotice } from "../delivery/pause-text.ts";
import { placeOfChat } from "../delivery/replies.ts";
import { PersonalSettings } from "../delivery/schema.ts";
import { liveSubscriptions } from "../delivery/subscriptions.ts";
import { shorten } from "../lib/text.ts";
import { COMMAND_TEXTS } from "../lib/texts/commands.ts";
import { subscribe } from "../robots/definition/subscribing.ts";
import { Zone } from "../robots/schedule/schema.ts";
import { type Ask, atOnce, type Command, lockNamedRobot, Refused } from "./command.ts";

function parseSettings({ args, texts }: Ask): PersonalSettings {
  const pairs = args.slice(1).map((word) => {
    const [, name = "", value = ""] = /^([^=＝]+)[=＝](.+)$/s.exec(word) ?? [];
    if (!PersonalSettings.safeParse({ [name]: value }).success)
      throw new Refused(texts.notASetting(shorten(word, 60)));
    return [name, name === "tz" ? (Zone.safeParse(value).data ?? value) : value];
  });
  return Object.fromEntries(pairs);
}

export const subscribeCommand: Command = {
  ...COMMAND_TEXTS.subscribe,
  prepare: atOnce(async (tx, ask) => {
    const { app, message, user, texts, locale } = ask;
    if (!ask.isAllowed) throw new Refused(texts.notAllowed);
    const robot = await lockNamedRobot(tx, ask, ask.args[0]);
    const { member_id, workspace_id } = robot;
    const { per_subscriber, settings: wanted } = robot.spec.robot_config;
    const given = parseSettings(ask);
    const subscriber = { ownerId: user.user_id, locale };
    if (!per_subscriber) {
      const place = await placeOfChat(tx, app, workspace_id, message.chat);
      const { subscription, isNew } = await subscribe(tx, robot, { ...subscriber, place, settings: given });
      return (
        pauseNotice({ ...subscription, locale })?.message ??
        (isNew ? texts.subscribed : texts.alreadySubscribed)(member_id, subscription.id)
      );
    }

    const current = await liveSubscriptions(tx, workspace_id)
      .where("robot_id", "=", robot.id)
      .where("owner_user_id", "=", user.user_id)
      .executeTakeFirst();
    const remembered = Object.entries({ ...user.settings, ...current?.settings });
    const settings = {
      ...Object.fromEntries(remembered.filter(([name]) => name === "tz" || Object.hasOwn(wanted, name))),
      ...given,
    };
    const missing = Object.entries(wanted).filter(([name]) => !Object.hasOwn(settings, name));
    if (missing.length > 0) throw new Refused(texts.missingSettings(member_id, missing));
    // Wherever it was asked for, a personal robot reports to the person and not to the room.
    const { channel, platform, conversation_key } =
      current ?? (await placeOfChat(tx, app, workspace_id, message.sender.id));
    const place = { workspace_id, channel, platform, conversation_key };
    const { subscription, isNew } = await subscribe(tx, robot, { ...subscriber, place, settings });
    await rememberSettings(tx, user, given);
    if (!isNew) return texts.settingsSaved(member_id, subscription.id);
    return (ask.isDirect ? texts.subscribed : texts.subscribedPrivately)(member_id, subscription.id);
  }),
};
