import type { Command } from "commander";
import { systemClock, withDeadline } from "../../lib/clock.ts";
import { invalid } from "../../lib/errors.ts";
import { stringifyJson } from "../../lib/json.ts";
import { givenToken } from "../../server/settings.ts";
import { watchInterruption } from "../interruption.ts";
import { tell } from "../output.ts";
import { checkServerUrl, settingsOf } from "../settings.ts";

/** The route answers within 30 s. */
const ANSWER_WITHIN_MS = 45_000;

export const feedbackRouterCommand = (program: Command) =>
  program
    .command("feedback-router")
    .description("answer the broker's feedback requests through a server's API, with no database")
    .action(async (_, command: Command) => {
      const { url: WATCHBILL_URL = "", variables } = settingsOf(command);
      const { AMQP_URL } = variables;
      const WATCHBILL_TOKEN = givenToken(variables);
      const missing = Object.entries({ AMQP_URL, WATCHBILL_URL, WATCHBILL_TOKEN }).flatMap(([name, value]) =>
        value ? [] : name,
      );
      if (missing.length > 0) {
        throw invalid({
          code: "missing_variable",
          message: `The feedback router needs ${missing.join(" and ")}.`,
          fix: "Set them; with no broker, `watchbill serve` routes feedback itself.",
        });
      }
      // With a mistyped address, every queued request would be used up on an error.
      checkServerUrl(WATCHBILL_URL);
      const { openTransport } = await import("../../events/client.ts");
      const { httpFetch } = await import("../../lib/http/fetch.ts");
      const { startFeedbackRouter } = await import("../../services/feedback-router.ts");
      const transport = await openTransport({ env: { AMQP_URL }, warn: tell });
      const headers = { authorization: `Bearer ${WATCHBILL_TOKEN}`, "content-type": "application/json" };
      const router = await startFeedbackRouter({
        transport,
        post: (path, body, context) =>
          withDeadline(
            systemClock,
            { ms: ANSWER_WITHIN_MS, reason: () => new Error("it did not answer"), parent: context.signal },
            async ({ signal }) => {
              const response = await httpFetch(WATCHBILL_URL.replace(/\/+$/, "") + path, {
                method: "POST",
                headers,
                body: stringifyJson(body),
                signal,
              });
              // The deadline is for the body too.
              return new Response(await response.arrayBuffer(), response);
            },
          ),
      });
      const interruption = watchInterruption();
      tell(`Routing feedback requests to ${WATCHBILL_URL}.`);
      await interruption;
      await router.stop();
      await transport.close();
    });
