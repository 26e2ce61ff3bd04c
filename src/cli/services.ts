import { stringifyJson } from "../lib/json.ts";
import type { Service } from "../server/services.ts";
import { startFeedbackRouter } from "../services/feedback-router.ts";

/** What `serve` runs beside itself. With a broker, `watchbill feedback-router` answers that workspace. */
export const BUILT_IN_SERVICES: Service[] = [
  ({ transport, bridged, clock, fetchAs }) =>
    startFeedbackRouter({
      transport,
      clock,
      ignores: ({ workspace_id }) => workspace_id === bridged,
      post: (path, body, { workspace_id = "", signal }) =>
        fetchAs(workspace_id, path, { method: "POST", body: stringifyJson(body), signal }),
    }),
];
