import { Activity } from "lucide-react";
import { Link } from "wouter";
import { api } from "../data/api.ts";
import { useLive } from "../data/queries.ts";
import { path } from "../data/url.ts";
import { t } from "../text/locale.ts";
import { ModeBadge } from "../ui/Badge.tsx";
import { OnlyLatest } from "../ui/Lists.tsx";
import { Loaded } from "../ui/Loaded.tsx";
import { Card, Empty } from "../ui/Page.tsx";
import { Time } from "../ui/Time.tsx";

const SHOWN = 10;

const TONES = {
  "execution.started": "busy",
  "execution.completed": "good",
  "execution.failed": "bad",
  "execution.cancelled": "plain",
};

export function ActivityFeed() {
  const activities = useLive(["robots"], ["activities"], () => api.listActivities({ limit: SHOWN }));
  return (
    <Card title={t("Activity")}>
      <Loaded query={activities}>
        {({ data, has_more }) =>
          data.length === 0 ? (
            <Empty Icon={Activity} title={t("Nothing has run yet")} />
          ) : (
            <>
              <ol className="feed">
                {data.map(({ type, execution_id, robot_name, executor_mode, message, timestamp }) => (
                  <li key={type + execution_id} className={TONES[type]}>
                    <Link href={path`/executions/${execution_id}`} className="one-line">
                      {robot_name}
                    </Link>
                    <Time at={timestamp} />
                    <small className="muted one-line" title={message}>
                      <ModeBadge of={executor_mode} /> {message}
                    </small>
                  </li>
                ))}
              </ol>
              {has_more && <OnlyLatest count={SHOWN} />}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
