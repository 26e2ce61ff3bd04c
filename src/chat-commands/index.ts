import { sql } from "kysely";
import { DEFAULT_WORKSPACE } from "../access/actor.ts";
import type { InboundMessage } from "../channels/event.ts";
import { botIdOf } from "../channels/identity.ts";
import type { App } from "../channels/store.ts";
import { type Core, type Tx, transact } from "../db/core.ts";
import { countRequest, ensureChatUser } from "../delivery/chat-users.ts";
import { openReplies, queueReply } from "../delivery/replies.ts";
import type { MessageHandler } from "../inbound/inbox.ts";
import { Problem } from "../lib/errors.ts";
import { Locale, toLocale } from "../lib/locale.ts";
import { CHAT_TEXTS } from "../lib/texts/chat.ts";
import { COMMAND_TEXTS } from "../lib/texts/commands.ts";
import { approveCommand, denyCommand } from "./approve.ts";
import { type Act, type Ask, atOnce, type Command, Refused, robotsHeardOn } from "./command.ts";
import { filesOfFollowUp, followUp, runCommand } from "./run.ts";
import { subscribeCommand } from "./subscribe.ts";
import { rebindCommand, statusCommand, unsubscribeCommand } from "./subscriptions.ts";

const MAX_REQUESTS_PER_MINUTE = 20;

const helpCommand: Command = {
  ...COMMAND_TEXTS.help,
  prepare: atOnce(async (_, ask) => helpText(ask)),
};

/** Every chat command. */
const COMMANDS: Command[] = [
  subscribeCommand,
  unsubscribeCommand,
  rebindCommand,
  statusCommand,
  runCommand,
  approveCommand,
  denyCommand,
  helpCommand,
];

const helpText = ({ texts, locale }: Ask): string =>
  [
    texts.commands,
    ...COMMANDS.map(({ names, help }) => `/${names[locale][0]} ${help[locale]}`.replace(/ (?=[:：])/, "")),
  ].join("\n");

/** Splits at spaces, except inside quotes of the kinds that phones type. */
const wordsOf = (text: string) =>
  (text.match(/(?:["“][^"“”]*["”]|\S)+/g) ?? []).map((word) => word.replace(/["“]([^"“”]*)["”]/g, "$1"));

function parse(text: string) {
  const [first = "", ...args] = wordsOf(text);
  const name = /^[/／](.+)/.exec(first)?.[1]?.toLowerCase() ?? "";
  const command = COMMANDS.find(({ names }) => Locale.options.some((locale) => names[locale].includes(name)));
  return { command, args: command ? args : [], words: command ? first : text };
}

/** Chinese if they wrote it or their app is set to it, or if every robot here speaks it. */
async function localeOf(core: Core, app: App, words: string, { language }: InboundMessage): Promise<Locale> {
  if (/\p{Script=Han}/u.test(words) || toLocale(language ?? "") === "zh") return "zh";
  const robots = await robotsHeardOn(core, app);
  return robots.length > 0 && robots.every(({ locale }) => toLocale(locale ?? "") === "zh") ? "zh" : "en";
}

async function mentionsBot(
  core: Core,
  app: App,
  message: InboundMessage,
  halted: AbortSignal,
): Promise<boolean> {
  if (message.mentionsBot || message.mentions.length === 0) return Boolean(message.mentionsBot);
  const botId = await botIdOf(core, app, halted);
  // Platforms mostly pass on only the mentions of the bot itself, so that is the guess while it is unknown.
  return botId === undefined || message.mentions.includes(botId);
}

function refusalText(error: unknown): string {
  if (error instanceof Refused || error instanceof Problem) return error.message;
  throw error;
}

async function replyOf(tx: Tx, act: Act): Promise<string | undefined> {
  await sql`savepoint command`.execute(tx.db);
  // A refusal drops the command's events and signals along with its rows.
  const held: (() => void)[] = [];
  const scope: Tx = {
    ...tx,
    beforeCommit: (action) => held.push(() => tx.beforeCommit(action)),
    afterCommit: (action) => held.push(() => tx.afterCommit(action)),
  };
  try {
    const reply = await act(scope);
    for (const register of held) register();
    return reply;
  } catch (error) {
    const text = refusalText(error);
    await sql`rollback to savepoint command`.execute(tx.db);
    return text;
  }
}

/** Anything else that is said to the bot is a follow-up to a result, or else gets the list of commands. */
const converse: Command["prepare"] = async (core, ask) => {
  const { text, files = [] } = ask.message;
  const isQuestion = !/^\s*[/／]/.test(text) && (text.trim() !== "" || files.length > 0);
  const fetched = isQuestion ? await filesOfFollowUp(core, ask) : [];
  return async (tx) => {
    if (isQuestion && (await followUp(tx, ask, fetched))) return undefined;
    return isQuestion && files.length > 0 ? ask.texts.howToSendFile : helpText(ask);
  };
};

const slowDown = atOnce(async (_, { texts }) => texts.tooFast(MAX_REQUESTS_PER_MINUTE));

export const handleMessage: MessageHandler = async (core, app, message, halted) => {
  const { sender, chat } = message;
  const { command, args, words } = parse(message.text);
  const isDirect = app.platform.chat?.kindOf(chat) === "dm";
  const standsAlone = command && message.mentions.length === 0;
  // What is not for the bot still shows which ids belong together, which late binding needs.
  if (!isDirect && !standsAlone && !(await mentionsBot(core, app, message, halted)))
    return async (tx) => {
      if (sender.sharedId) await ensureChatUser(tx, app.name, sender);
    };

  const { allow, admins = [] } = app.channel;
  const isAmong = (ids: string[]) => ids.some((id) => id === sender.id || id === sender.sharedId);
  const isAdmin = isAmong(admins);
  const isAllowed = isAdmin || (allow ? isAmong(allow) : message.insider);
  const user = await transact(core, (tx) => ensureChatUser(tx, app.name, sender));
  const excess = (await transact(core, (tx) => countRequest(tx, user.user_id))) - MAX_REQUESTS_PER_MINUTE;
  // Only the first one too many is answered, or the refusals would use up the chat's own rate limit.
  if (excess > 1) return async () => {};
  const prepare = excess > 0 ? slowDown : (command?.prepare ?? converse);
  const locale = await localeOf(core, app, words, message);
  const ask = {
    app,
    message,
    user,
    args,
    locale,
    texts: CHAT_TEXTS[locale],
    isAdmin,
    isAllowed,
    isDirect,
    halted,
  };
  const act = await prepare(core, ask).catch((error: unknown): Act => {
    const text = refusalText(error);
    return async () => text;
  });
  return async (tx) => {
    const reply = await replyOf(tx, act);
    const thread = message.inThread ? message.thread : undefined;
    if (reply) await queueReply(tx, await openReplies(tx, app, DEFAULT_WORKSPACE, chat, thread), reply);
  };
};
