import { sql } from "kysely";
import type { Core } from "../../db/core.ts";
import { isLed } from "../../db/election.ts";
import { FEEDBACK_ROUTER } from "../../feedback/schema.ts";
import { describeError } from "../../lib/errors.ts";
import type { Diagnosis, Finding } from "../../lib/findings.ts";

async function judgeBridge({ db }: Core, host: string): Promise<Diagnosis> {
  const { carried } = await db.selectNoFrom(isLed(sql`'bridge'`).as("carried")).executeTakeFirstOrThrow();
  if (carried) return { status: "ok", detail: `${host} answers, and a server carries the bridge.` };
  return {
    status: "warning",
    detail: `${host} answers, but no server carries the bridge, so no events cross.`,
    fix: "Run `watchbill serve` with --role worker or all.",
  };
}

function judgeRouter({ consumerCount, messageCount } = { consumerCount: 0, messageCount: 0 }): Diagnosis {
  if (consumerCount > 0) return { status: "ok", detail: "It is connected to the broker." };
  const fix = "Run `watchbill feedback-router`.";
  return messageCount > 0
    ? { status: "failed", detail: `It is not running. Requests that wait for it: ${messageCount}.`, fix }
    : { status: "warning", detail: "It is not running, so feedback requests would wait.", fix };
}

/** With no broker there is nothing to check: the server routes feedback itself. */
export async function checkBroker(core: Core): Promise<Finding[]> {
  const brokerUrl = core.vault.variables().AMQP_URL;
  if (!brokerUrl) return [];
  const { inspectBrokerQueue } = await import("../../events/broker-queues.ts");
  return inspectBrokerQueue(brokerUrl, FEEDBACK_ROUTER.queue).then(
    async (routerQueue): Promise<Finding[]> => [
      { subject: "broker", ...(await judgeBridge(core, new URL(brokerUrl).host)) },
      { subject: "feedback router", ...judgeRouter(routerQueue) },
    ],
    (error: unknown) => [
      { subject: "broker", status: "failed", detail: describeError(error), fix: "Check AMQP_URL." },
    ],
  );
}
