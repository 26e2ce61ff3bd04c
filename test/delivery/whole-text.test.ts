import { expect, test } from "vitest";
import { startTelegram } from "../support/chat.ts";
import { startHttp } from "../support/http.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { startSmtp } from "../support/smtp.ts";
import { until } from "../support/until.ts";

/** What Telegram, Slack, Lark and a mailbox are sent for a result. */
async function sentAs(markdown) {
  const [telegram, smtp] = [await startTelegram(), await startSmtp({ hideSTARTTLS: true })];
  const slack = await startHttp(() => '{"ok":true,"ts":"1"}');
  const lark = await startHttp(() => '{"code":0,"tenant_access_token":"t-1","expire":7200,"data":{}}');
  const channels = {
    tg: telegram.channel,
    mail: smtp.channel,
    slack: { platform: "slack", base_url: slack.url, bot_token: "xoxb-1" },
    lark: { platform: "lark", base_url: lark.url, app_id: "cli_a", app_secret: "a-secret" },
  };
  const to = { tg: "-1", mail: "ann@example.com", slack: "C0123456789", lark: "oc_1" };
  const deliver = Object.keys(channels).map((channel) => ({ channel, to: to[channel] }));
  const ship = await startWatchbill({
    config: { channels, robots: { bot: simpleRobot({ deliver }) } },
    script: [says(markdown)],
  });
  await ship.run("bot");
  const lastBody = ({ requests }) => JSON.parse(requests.at(-1).body);
  return {
    telegram: telegram.texts("-1")[0],
    slack: lastBody(slack).text,
    lark: lastBody(lark).content,
    mailText: smtp.mails[0].text,
    mailHtml: smtp.mails[0].html,
  };
}

test("every cell of a table arrives, also with a pipe in code or a cell too many, and so does a line like a link's definition", async () => {
  const sent = await sentAs(
    "| Check | Result |\n|---|---|\n| `ps | wc` | too many |\n| disk | full | since Monday |\n\n[ERROR]: first\n\n[ERROR]: second",
  );
  for (const text of Object.values(sent))
    for (const part of ["ps | wc", "too many", "since Monday", "first", "second"])
      expect(text).toContain(part);
  expect(sent.mailHtml).toContain("<td><code>ps | wc</code></td>\n<td>too many</td>");
});

test("a labelled address arrives although nothing refers to it", async () => {
  const sent = await sentAs(
    "Down, see [1].\n\n[1]: https://a.example/used\n\n[1]: https://a.example/again\n\n[Runbook]: https://a.example/steps",
  );
  for (const text of Object.values(sent))
    for (const part of ["a.example/used", "a.example/again", "Runbook", "a.example/steps"])
      expect(text).toContain(part);
  expect(sent.mailHtml).toContain('<a href="https://a.example/used">1</a>');
});

test("bold beside Chinese punctuation is bold", async () => {
  const sent = await sentAs("**结论：**服务正常，请看**“磁盘”**一节。`**a：**b` 和 2**3 不变。");
  expect(sent.telegram).toBe(
    "<b>结论：</b>服务正常，请看<b>“磁盘”</b>一节。<code>**a：**b</code> 和 2**3 不变。",
  );
  expect(sent.mailHtml).toContain("<strong>结论：</strong>服务正常，请看<strong>“磁盘”</strong>一节");
  expect(sent.mailText).toContain("结论：服务正常");
  expect(sent.slack).toContain("*结论：*\u200b服务正常，请看\u200b*“磁盘”*\u200b一节");
  expect(JSON.parse(sent.lark).zh_cn.content[0][0]).toMatchObject({ text: "结论：", style: ["bold"] });
});

test("a message that mentions a charset is sent once, and one that is received is answered", async () => {
  const MENTION = "text/plain; charset=utf-16";
  const updates = [
    {
      update_id: 1,
      message: { message_id: 1, from: { id: 7 }, chat: { id: 7 }, text: `/status ${MENTION}` },
    },
  ];
  const texts = [];
  const telegram = await startHttp(({ url, body }, response) => {
    response.setHeader("content-type", "application/json");
    if (url.endsWith("/getUpdates"))
      return updates.length > 0 ? JSON.stringify({ ok: true, result: updates.splice(0) }) : undefined;
    const { text } = JSON.parse(body || "{}");
    if (text) texts.push(text);
    return JSON.stringify({ ok: true, result: { message_id: texts.length, username: "Watch_bot", text } });
  });
  const tg = { platform: "telegram", base_url: telegram.url, bot_token: "1:abc", mode: "pull" };
  const ship = await startWatchbill({
    config: { channels: { tg }, robots: { bot: simpleRobot({ deliver: [{ channel: "tg", to: "-1" }] }) } },
    script: [says(MENTION)],
  });
  await ship.run("bot");
  expect(await ship.deliveries()).toMatchObject([{ status: "sent", attempts: 1 }]);
  await until(() => texts.some((text) => text.includes("no subscriptions")));
});
