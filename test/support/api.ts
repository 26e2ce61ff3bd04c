import { query } from "./database.ts";
import { TOKEN } from "./project.ts";
import { until } from "./until.ts";

/** What tests do to a running server, in this process or another. */
export function apiOf(url, project, token = project.token ?? TOKEN) {
  async function request(method, path, body, headers = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
      body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }
  async function ok(method, path, body) {
    const reply = await request(method, path, body);
    if (reply.status >= 300)
      throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }
  const get = (path) => ok("GET", path);
  const oldestFirst = async (path) => (await get(`${path}?pagesize=100`)).data.reverse();

  const api = {
    url,
    request,
    ok,
    get,
    async download(path) {
      const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
      return response.ok ? Buffer.from(await response.arrayBuffer()) : response.status;
    },
    sql: (text, values) => query(project.databaseUrl, text, values),
    execution: (id) => get(`/v1/executions/${id}`),
    transcript: async (id) => (await get(`/v1/executions/${id}/transcript`)).data,
    executions: (robot) => oldestFirst(`/v1/robots/${robot}/executions`),
    receipts: (robot) => oldestFirst(`/v1/robots/${robot}/receipts`),
    deliveries: async () => (await get("/v1/deliveries")).data,
    /** Asks as a person, or sends the given trigger. Gives the execution's id. */
    async trigger(robot, what = "Go.") {
      const body = typeof what === "string" ? { messages: [{ role: "user", content: what }] } : what;
      const reply = await ok("POST", `/v1/robots/${robot}/trigger`, body);
      if (!reply.accepted) throw new Error(reply.message);
      return reply.execution_id;
    },
    /** Waits for the execution to end, and gives its detail. */
    async ended(id) {
      await until(async () => (await api.execution(id)).end_time);
      return api.execution(id);
    },
    /** Waits until every delivery has been tried. */
    sent: () =>
      until(async () =>
        (await api.deliveries()).every(({ status, retry_at }) => status !== "pending" || retry_at),
      ),
    /** Runs a robot to its end and its deliveries. */
    async run(robot, what) {
      const { id } = await api.ended(await api.trigger(robot, what));
      await api.sent();
      return api.execution(id);
    },
    /** Writes a new config and applies it. */
    async apply(config) {
      project.write(config);
      return (await ok("POST", "/v1/config/apply", {})).changes;
    },
  };
  return api;
}
