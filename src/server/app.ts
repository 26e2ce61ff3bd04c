import { type Context, Hono } from "hono";
import { DatabaseUnavailable } from "../base/database.ts";
import { notFound, Problem, unavailable } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { redact } from "../base/redaction.ts";
import { requireToken } from "./auth.ts";
import { consoleFiles } from "./console-files.ts";
import { type ApiDocument, describeApi } from "./openapi/document.ts";
import { REFERENCE_POLICY, referencePage } from "./openapi/reference.ts";
import { jsonBodies } from "./request-body.ts";
import { accessRoutes } from "./routes/access.ts";
import { approvalRoutes } from "./routes/approvals.ts";
import { attachmentLinkRoutes, attachmentRoutes } from "./routes/attachments.ts";
import { channelRoutes } from "./routes/channels.ts";
import { concernRoutes } from "./routes/concerns.ts";
import { configRoutes } from "./routes/config.ts";
import { controlRoutes, retryRoutes } from "./routes/control.ts";
import { deliveryRoutes } from "./routes/deliveries.ts";
import { doctorRoutes } from "./routes/doctor.ts";
import { eventRoutes } from "./routes/events.ts";
import { executionRoutes } from "./routes/executions.ts";
import { feedbackRoutes } from "./routes/feedback.ts";
import { feedRoutes } from "./routes/feeds.ts";
import { glanceRoutes } from "./routes/glance.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { hostRoutes } from "./routes/host.ts";
import { importRoutes } from "./routes/imports.ts";
import { mcpRoutes } from "./routes/mcp.ts";
import { probeRoutes } from "./routes/probes.ts";
import { queueRoutes } from "./routes/queues.ts";
import { receiptRoutes } from "./routes/receipts.ts";
import { requestRoutes } from "./routes/requests.ts";
import { restoredRunRoutes } from "./routes/restored-runs.ts";
import { resultRoutes } from "./routes/results.ts";
import { robotRoutes } from "./routes/robots.ts";
import { IN_WORKSPACE, UNDER_ROBOT } from "./routes/scopes.ts";
import { serviceRoutes } from "./routes/service/index.ts";
import { SERVICE_API, serviceFailure } from "./routes/service/operation.ts";
import { signInLinkRoutes } from "./routes/sign-in-link.ts";
import { subscriptionRoutes } from "./routes/subscriptions.ts";
import { teamRoutes } from "./routes/teams.ts";
import { type Host, router } from "./routing.ts";

const ERROR_NAMES: Record<number, string> = {
  401: "invalid_token",
  403: "access_denied",
  500: "server_error",
  503: "server_error",
};

const INTERNAL = {
  status: 500,
  code: "internal",
  message: "Something went wrong in the server; its log has the details.",
} as const;

/** The one place where errors become responses. */
function errorResponse(log: Log, error: Error, c: Context): Response {
  const problem =
    error instanceof DatabaseUnavailable
      ? unavailable({
          code: "database_unavailable",
          message: "The database is unavailable.",
          fix: "Try again shortly.",
        })
      : error;
  if (!(problem instanceof Problem))
    log.error({ err: error, method: c.req.method, path: c.req.path }, "A request failed.");
  const { status, code, message } = problem instanceof Problem ? problem : INTERNAL;
  return c.req.path.startsWith(`${SERVICE_API}/`)
    ? c.json(serviceFailure(status, code, redact(message)), status)
    : c.json({ error: ERROR_NAMES[status] ?? "invalid_request", error_description: redact(message) }, status);
}

/** The health check and metrics alone. */
export function createProbeApp(host: Host) {
  const { engine } = host;
  const app = router();
  app.onError((error, c) => errorResponse(engine.log, error, c));
  app.notFound((c) =>
    errorResponse(
      engine.log,
      notFound({ code: "no_route", message: `There is no route ${c.req.method} ${c.req.path}.` }),
      c,
    ),
  );

  app.route("/", probeRoutes(host));
  return app;
}

export function createApp(host: Host) {
  const { engine } = host;
  const app = createProbeApp(host);

  let document: ApiDocument | undefined;
  const described = () => {
    document ??= describeApi(app);
    return document;
  };
  // Hono answers HEAD by dropping the body of a GET, which would leave a stream open with no reader.
  app.use(async (c, next) => {
    await next();
    if (c.req.method === "HEAD") await c.res.body?.cancel();
  });
  app.get("/openapi.json", (c) => c.json(described()));
  app.get("/docs", (c) =>
    c.html(referencePage(described()), 200, { "content-security-policy": REFERENCE_POLICY }),
  );
  app.route("/", mcpRoutes(host));
  app.route("/", consoleFiles());
  app.route("/v1", signInLinkRoutes(host));
  app.route("/v1/hooks", hookRoutes(host));
  app.route("/v1", channelRoutes(engine));
  app.route("/v1", attachmentLinkRoutes(engine));

  app.use("/v1/*", requireToken(host));
  app.use("/v1/*", jsonBodies);
  app.use(`${SERVICE_API}/*`, requireToken(host), jsonBodies);

  const robots = router();
  for (const routes of [
    feedRoutes,
    robotRoutes,
    requestRoutes,
    hostRoutes,
    retryRoutes,
    resultRoutes,
    receiptRoutes,
  ])
    robots.route("/", routes(engine));
  for (const routes of [executionRoutes, controlRoutes]) {
    robots.route("/", routes(engine, UNDER_ROBOT));
    app.route("/v1", routes(engine, IN_WORKSPACE));
  }
  app.route("/v1/robots", robots);
  // Through a plain router, so that each operation is in the document once.
  app.route("/v1/agent/robots", new Hono().route("/", robots));
  app.route("/v1", accessRoutes(engine));
  app.route("/v1", approvalRoutes(engine));
  app.route("/v1", concernRoutes(host));
  app.route("/v1", glanceRoutes(engine));
  app.route("/v1", attachmentRoutes(engine));
  app.route("/v1/events", eventRoutes(host.backbone));
  app.route("/v1", queueRoutes(host.backbone));
  app.route("/v1", feedbackRoutes(engine));
  for (const routes of [deliveryRoutes, subscriptionRoutes, restoredRunRoutes])
    app.route("/v1", routes(engine));
  app.route("/v1", doctorRoutes(engine, host.unapplied));
  app.route("/v1", teamRoutes(engine));
  app.route("/v1/imports", importRoutes(engine));
  app.route(SERVICE_API, serviceRoutes(engine));
  app.route("/v1/config", configRoutes(host));
  return app;
}
