import type { ChannelModel, Message, Options } from "amqplib";
import type { Clock } from "../lib/clock.ts";

const ANSWER_WITHIN_MS = 30_000;

export type BrokerChannel = Awaited<ReturnType<typeof openChannel>>;

/**
 * A confirming channel on which every wait has a deadline. Heartbeats are not enough: a broker that
 * is short of disk or memory keeps them up and answers nothing. `lose` hears when it is of no more use.
 */
export async function openChannel(connection: ChannelModel, clock: Clock, lose: (error?: Error) => void) {
  const inTime =
    <Args extends unknown[], T>(ask: (...args: Args) => Promise<T>) =>
    (...args: Args) =>
      new Promise<T>((resolve, reject) => {
        const answer = ask(...args);
        const cancel = clock.at(clock.now().getTime() + ANSWER_WITHIN_MS, () => {
          const error = new Error("the broker gave no answer within 30s");
          reject(error);
          lose(error);
        });
        answer.then(resolve, reject).finally(cancel);
      });

  const channel = await inTime(() => connection.createConfirmChannel())();
  channel.on("error", lose).on("close", lose);
  return {
    assertExchange: inTime(channel.assertExchange.bind(channel)),
    assertQueue: inTime(channel.assertQueue.bind(channel)),
    bindQueue: inTime(channel.bindQueue.bind(channel)),
    checkQueue: inTime(channel.checkQueue.bind(channel)),
    prefetch: inTime(channel.prefetch.bind(channel)),
    consume: inTime(channel.consume.bind(channel)),
    cancel: inTime(channel.cancel.bind(channel)),
    get: inTime(channel.get.bind(channel)),
    close: inTime(channel.close.bind(channel)),
    /** Resolves on the broker's confirm. */
    publish: inTime(
      (exchange: string, key: string, body: Buffer, options: Options.Publish) =>
        new Promise<void>((resolve, reject) => {
          channel.publish(exchange, key, body, options, (error: unknown) =>
            error ? reject(error) : resolve(),
          );
        }),
    ),
    ack: (message: Message) => channel.ack(message),
    giveBack(message: Message): void {
      try {
        channel.nack(message);
      } catch {
        // The channel is closing, which gives it back too.
      }
    },
  };
}
