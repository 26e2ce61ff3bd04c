import { FIRST_ADMIN } from "../access/actor.ts";
import { createApp } from "../api/app.ts";
import type { Host } from "../api/http/routing.ts";
import { EVERY_WORKSPACE } from "../events/queues.ts";
import type { Consumer, Transport } from "../events/transport.ts";
import { logTransport } from "../events/transports/database.ts";
import type { Clock } from "../lib/clock.ts";

/** What an independent consumer gets when it runs inside the server: the log and the API, as it would outside. */
interface ServiceHost {
  /** Every workspace's events. */
  transport: Transport;
  /** The workspace whose events also go to a broker, if there is one. */
  bridged: string | undefined;
  clock: Clock;
  /** The API, as an admin of a workspace. */
  fetchAs(workspaceId: string, path: string, init: RequestInit): Promise<Response>;
}

export type Service = (host: ServiceHost) => Promise<Consumer>;

export function serviceHost(host: Host): ServiceHost {
  const { backbone } = host;
  // No port leads to this app, so its "token" can simply name the workspace.
  let app: ReturnType<typeof createApp> | undefined;
  return {
    transport: logTransport(backbone, EVERY_WORKSPACE),
    bridged: backbone.brokerUrl && backbone.workspaceId,
    clock: backbone.clock,
    async fetchAs(workspaceId, path, init) {
      app ??= createApp({
        ...host,
        authenticate: async (name = "") => ({ ...FIRST_ADMIN, workspaceId: decodeURIComponent(name) }),
      });
      return app.request(path, {
        ...init,
        headers: { authorization: `Bearer ${encodeURIComponent(workspaceId)}` },
      });
    },
  };
}
