import { startHttp } from "./http.ts";
import { until } from "./until.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export const concernsOf = async (ship) => (await ship.get("/v1/concerns")).data;
export const kindsOf = async (ship) => (await concernsOf(ship)).map(({ kind }) => kind);

/** Waits until no worker has anything in hand. Unlike `settle`, it does not wait for results behind one that fails. */
export const idle = (ship) =>
  until(async () => {
    const busy = await ship.sql(`select from executions where job_id is not null
      union all select from subscriptions where job_id is not null`);
    return busy.length === 0;
  });

/** Moves the clock, and lets the server finish all that this starts and look at its health. */
export async function pass(ship, ms) {
  await ship.advance(ms);
  await idle(ship);
  await ship.server.tick();
  await idle(ship);
}

/** A webhook that answers with whatever its `status` is set to, and keeps the results that it accepts. */
export async function startDestination() {
  const destination = { status: 200, results: [] };
  const { url } = await startHttp(({ body }, response) => {
    const { type, data } = JSON.parse(body);
    response.statusCode = destination.status;
    if (destination.status === 200 && type === "result") destination.results.push(data.text);
    return "";
  });
  return Object.assign(destination, { channel: { platform: "webhook", base_url: url } });
}
