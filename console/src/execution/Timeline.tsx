import type { ExecutionDetail, TreeTask } from "watchbill/sdk";
import { t } from "../text/locale.ts";
import { toneOf } from "../text/words.ts";
import { Badge } from "../ui/Badge.tsx";
import { Card } from "../ui/Page.tsx";
import { Elapsed, useNow } from "../ui/Time.tsx";

/** Each task, followed by those that it handed out. */
function inTreeOrder(tasks: TreeTask[]) {
  const children = Map.groupBy(tasks, (task) => task.parent_id);
  const below = (parent: number | null, depth: number): (TreeTask & { depth: number })[] =>
    (children.get(parent) ?? []).flatMap((task) => [{ ...task, depth }, ...below(task.id, depth + 1)]);
  return below(null, 0);
}

export function Timeline({ run, tasks }: { run: ExecutionDetail; tasks: TreeTask[] }) {
  const now = useNow(run.end_time ? undefined : 1000);
  const start = Date.parse(run.start_time);
  const end = run.end_time ? Date.parse(run.end_time) : now;
  const share = (time: string | undefined) =>
    Math.min(1, Math.max(0, ((time ? Date.parse(time) : end) - start) / Math.max(1, end - start)));
  return (
    <Card title={t("Tasks")}>
      <ol className="rows">
        {inTreeOrder(tasks).map(
          ({ id, depth, title, executor, status, quiet, error, start_time, end_time }) => (
            <li key={id} className="timeline">
              <div className={depth > 0 ? "child" : undefined} style={{ marginLeft: `${depth}rem` }}>
                <span className="one-line" title={title}>
                  {title}
                </span>
                <small className="muted">{executor}</small>
                <small className="fault block">{error}</small>
              </div>
              <Badge of={quiet ? "quiet" : status} />
              <div className="track">
                {start_time && (
                  <i
                    className={toneOf(status)}
                    style={{ left: `${share(start_time) * 99}%`, right: `${(1 - share(end_time)) * 99}%` }}
                  />
                )}
              </div>
              <small className="number muted">
                {start_time && <Elapsed from={start_time} to={end_time} />}
              </small>
            </li>
          ),
        )}
      </ol>
    </Card>
  );
}
