import { onTestFinished } from "vitest";
import { BUILT_IN_SERVICES } from "../../src/cli/services.ts";
import { createLog } from "../../src/lib/log.ts";
import { serve } from "../../src/server/serve.ts";
import { apiOf } from "./api.ts";
import { manualClock } from "./clock.ts";
import { createProject } from "./project.ts";
import { until } from "./until.ts";

/** Serves a project in this process, on a clock that the test moves. */
export async function serveProject(project, clock, services = BUILT_IN_SERVICES) {
  const logs = [];
  const log = createLog("info", { write: (line) => logs.push(line) });
  const { configPath, dataDir, env } = project;
  const server = await serve({
    configPath,
    dataDir,
    env,
    variables: env,
    host: "127.0.0.1",
    port: 0,
    log,
    clock,
    services,
  });
  onTestFinished(async () => {
    const stopped = server.stop();
    // Whatever still waits on the test's clock would otherwise wait out the grace period.
    const hurry = setInterval(() => clock.set(clock.now().getTime() + 3_600_000), 50);
    await stopped.finally(() => clearInterval(hurry));
  });
  await server.tick();
  const api = apiOf(server.url, project);

  const ship = {
    ...project,
    ...api,
    server,
    clock,
    logs,
    stop: server.stop,
    /** Moves the clock, and lets the server do what has come due. */
    async setTime(time) {
      clock.set(time);
      await server.tick();
    },
    advance: (ms) => ship.setTime(clock.now().getTime() + ms),
    /** Waits until no run is under way and every delivery has been tried. */
    async settle() {
      await until(async () => (await api.get("/v1/executions?status=pending,running")).total === 0);
      await api.sent();
    },
    /** Waits for the execution to end, moving the clock over each of its backoffs. */
    async endedAfterBackoffs(id) {
      await until(async () => {
        const retryAt = (await api.transcript(id)).findLast(({ retry_at }) => retry_at)?.retry_at;
        if (retryAt && new Date(retryAt) > clock.now()) await ship.setTime(retryAt);
        return (await api.execution(id)).end_time;
      });
      await api.sent();
      return api.execution(id);
    },
    /** Stops the server and starts another, at `time` if given. */
    async restart(time) {
      await server.stop();
      if (time) clock.set(time);
      return serveProject(project, clock);
    },
  };
  return ship;
}

/** A project and its server: see `createProject` for the options. */
export async function startWatchbill({ now = "2027-01-11T08:00:00Z", services, ...options } = {}) {
  return serveProject(await createProject(options), manualClock(now), services);
}
