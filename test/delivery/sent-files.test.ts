import { expect, test } from "vitest";
import { createClient } from "../../src/sdk/index.ts";
import { signSlack, startTelegram, tell } from "../support/chat.ts";
import { pdf } from "../support/documents.ts";
import { fileIdIn, PNG, showsPng } from "../support/files.ts";
import { startHttp } from "../support/http.ts";
import { startLark } from "../support/lark.ts";
import { callsTool, says, taskIn } from "../support/model.ts";
import { simpleRobot, TOKEN } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const CSV = Buffer.from("city,sales\nKöln,7\n");

/** Reads sales.csv if it has one, and says what it has seen. */
function looking(made) {
  if (!taskIn(made)) return says(showsPng(made) ? "I see it." : "I see nothing.");
  if (made.prompt.includes("a.pdf") && made.results.length === 0) return callsTool("read_result");
  if (made.prompt.includes("sales.csv") && made.results.length === 0)
    return callsTool("read_result", { result: fileIdIn(made.prompt, "sales.csv") });
  return says(
    [showsPng(made) && "image", /Köln/.test(made.results) && "sales"].filter(Boolean).join(" and ") ||
      "nothing",
  );
}

const startWith = (channels) =>
  startWatchbill({ config: { channels, robots: { bot: simpleRobot({ deliver: [] }) } }, script: looking });

test("files sent in a chat with the host, or with a trigger, reach the host and the run", async () => {
  const ship = await startWith({});
  const api = createClient({ url: ship.url, token: TOKEN });
  const upload = (name, bytes) => ({ name, base64: bytes.toString("base64") });
  const messages = [{ role: "user", content: "Look." }];
  async function say(more) {
    const events = [];
    for await (const { data } of api.chat("bot", { messages, ...more })) events.push(data);
    return { ...events.pop(), answer: events.map(({ content }) => content).join("") };
  }
  const { conversation_id } = await say({ attachments: [upload("Shot.JPG", PNG), { url: "elsewhere" }] });
  expect((await say({ conversation_id })).answer).toBe("I see it.");
  expect(ship.model.calls[1].prompt).toContain("Shot.JPG, image/png");

  const large = Buffer.alloc(2_000_000, 0xff);
  const attachments = [upload("sales.csv", CSV), upload("dump.bin", large)];
  const { id, delivery } = await ship.run("bot", { conversation_id, attachments });
  expect(delivery.content.body).toBe("image and sales");
  expect(ship.model.calls.at(-1).prompt).toContain('Attached: {"url":"elsewhere"}');
  expect((await api.downloadFile(id, "dump.bin")).size).toBe(large.length);

  for (const [bytes, read] of [
    [pdf(["Seven boats"]), "Page 1 of 1\n\nSeven boats"],
    [Buffer.from("%PDF-1"), "a.pdf: The PDF cannot be read"],
  ]) {
    expect((await ship.run("bot", { attachments: [upload("a.pdf", bytes)] })).status).toBe("completed");
    expect(ship.model.calls.at(-1).results[0]).toContain(read);
  }

  const post = (path, body) => ship.request("POST", `/v1/robots/bot/${path}`, body);
  const asUrl = await post("chat", {
    messages,
    attachments: [{ name: "a", base64: "data:image/png;base64,AA" }],
  });
  expect(asUrl).toMatchObject({ status: 400 });
  expect(JSON.stringify(asUrl.body)).toContain("no data: prefix");
  expect((await post("trigger", { trigger_type: "event", source: "a", data: { attachments } })).status).toBe(
    413,
  );

  // A hash in a request opens nothing: only the server says which files a message has.
  const { input } = await ship.execution(id);
  expect((await ship.run("bot", { messages: input.messages })).delivery.content.body).toBe("nothing");
});

test("images and files from Telegram, Slack and Lark reach the run, and are fetched only for those who may run it", async () => {
  const held = { big: PNG, doc: CSV };
  const telegram = await startTelegram(undefined, held);
  const lark = await startLark();
  const elsewhere = await startHttp();
  const posted = [];
  const slack = await startHttp(({ url, body, headers }, response) => {
    if (url.startsWith("/files/") && headers.authorization === "Bearer xoxb-files")
      return void response.end(held[url.slice("/files/".length)]);
    if (url === "/api/chat.postMessage") posted.push(JSON.parse(body).text);
    const id = new URLSearchParams(body).get("file");
    const file = { url_private: `${held[id] ? slack.url : elsewhere.url}/files/${id}`, name: "sales.csv" };
    return JSON.stringify({ ok: true, file });
  });
  const open = (admin) => ({ robots: ["bot"], admins: [admin] });
  const ship = await startWith({
    tg: { ...telegram.channel, ...open("42") },
    ops: lark.channel("cli_a", open("ou_cli_a_ann")),
    eng: {
      platform: "slack",
      base_url: slack.url,
      bot_token: "xoxb-files",
      signing_secret: "signing-secret",
      ...open("U1"),
    },
  });

  async function onTelegram(id, message) {
    await tell(ship, "tg", ...telegram.update({ chat: { id }, from: { id }, ...message }));
    return telegram.texts(String(id)).at(-1);
  }
  const photo = [{ file_id: "small" }, { file_id: "big" }];
  const document = { file_id: "doc", file_name: "sales.csv" };
  expect(await onTelegram(7, { photo, caption: "/run bot" })).toMatch(/^Refused/);
  expect(await onTelegram(42, { document })).toContain("To give a robot a file");
  expect(telegram.requests.filter(({ url }) => /file/i.test(url))).toEqual([]);
  expect(await onTelegram(42, { text: "/run bot", reply_to_message: { message_id: 1, document } })).toBe(
    "sales",
  );
  expect(await onTelegram(42, { photo, caption: "/run bot What is this?" })).toBe("image");
  const toResult = { message_id: telegram.accepted.length };
  expect(await onTelegram(42, { document, reply_to_message: toResult })).toBe("image and sales");
  expect(
    await onTelegram(42, { document: { file_id: "huge", file_name: "a.zip" }, caption: "/run bot" }),
  ).toMatch(/^Nothing was started, since a.zip could not be fetched: .*file is too big/);

  async function onSlack(ts, files) {
    const event = {
      type: "message",
      subtype: "file_share",
      channel: "D1",
      user: "U1",
      text: "/run bot",
      ts,
      files,
    };
    await tell(ship, "eng", ...signSlack({ type: "event_callback", event_id: ts, event }, "signing-secret"));
    return posted.at(-1);
  }
  const shot = { id: "big", name: "shot.png", mimetype: "image/png" };
  expect(await onSlack("1", [shot, { id: "doc", file_access: "check_file_info" }])).toBe("image and sales");
  expect(await onSlack("2", [{ id: "drive", name: "Plan" }])).toContain("kept outside Slack");
  expect(elsewhere.requests).toEqual([]);

  async function onLark(content, more) {
    const event = lark.message("cli_a", "ann", "", more);
    event.event.message.content = JSON.stringify(content);
    lark.contents.set(event.event.message.message_id, event.event.message.content);
    await tell(ship, "ops", event);
    return { id: event.event.message.message_id, answer: lark.texts("ann").at(-1) };
  }
  lark.resources.set("img_1?type=image", { bytes: PNG, type: "image/png" });
  lark.resources.set("file_1?type=file", { bytes: CSV, type: "application/octet-stream" });
  const post = { content: [[{ tag: "text", text: "/run bot" }], [{ tag: "img", image_key: "img_1" }]] };
  expect((await onLark(post)).answer).toBe("image");
  const { id: parent_id } = await onLark({ file_key: "file_1", file_name: "sales.csv" });
  expect((await onLark({ text: "/run bot" }, { parent_id })).answer).toBe("sales");
});
