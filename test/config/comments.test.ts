import { expect, test } from "vitest";
import { startWatchbill } from "../support/ship.ts";

const withTask = (line) =>
  `agents:\n  scout: {}\nrobots:\n  bot: #the only one\n    plan:\n      - agent: scout #cheap\n        ${line}\n    budget:\n      tokens: 5000 #enough\n`;

test("prose that runs into #text is refused, with the line and both fixes", async () => {
  const ship = await startWatchbill();
  for (const line of [
    "description: Summarise issue #42 and list what blocks it.",
    "description: Watch #general",
    "description: #42 needs a summary",
    "description: 总结 #42",
  ])
    await expect(ship.apply(withTask(line)), line).rejects.toThrow(
      /yaml:7: .*in quotes.*a space after the #/,
    );
  await expect(ship.apply(withTask("validation_rules:\n          - Mentions #general"))).rejects.toThrow(
    "yaml:8: YAML reads the #",
  );
  await expect(ship.apply("notices:\n  channel: hook\n  to: #general\n")).rejects.toThrow(
    "yaml:3: YAML reads the #",
  );
});

test("quoted prose keeps its #, and a plain comment is one", async () => {
  const ship = await startWatchbill();
  for (const [line, description] of [
    ['description: "Summarise issue #42." #weekly', "Summarise issue #42."],
    ["description: |\n          Summarise issue #42.", "Summarise issue #42.\n"],
    ["description: Summarise the C# issues. # weekly", "Summarise the C# issues."],
  ]) {
    await ship.apply(withTask(line));
    expect((await ship.get("/v1/robots/bot")).robot_config.plan).toMatchObject([{ description }]);
  }
});
