import { Inbox } from "lucide-react";
import type { Team } from "watchbill/sdk";
import { Link } from "wouter";
import { api } from "../data/api.ts";
import { useLive } from "../data/queries.ts";
import { useFilter } from "../data/url.ts";
import { t } from "../text/locale.ts";
import { OnlyLatest } from "../ui/Lists.tsx";
import { Loaded } from "../ui/Loaded.tsx";
import { Markdown } from "../ui/Markdown.tsx";
import { Card, Empty } from "../ui/Page.tsx";
import { Time } from "../ui/Time.tsx";

/** Asking by `agentId` only looks: the mail stays unread for its agent. */
function Mail({ team, agentId }: { team: string; agentId: number }) {
  const mail = useLive(["teams"], ["inbox", team, agentId], () => api.readTeamInbox(team, { agentId }));
  return (
    <Loaded query={mail}>
      {({ data, has_more }) => (
        <>
          {data.length === 0 && <Empty Icon={Inbox} title={t("No mail")} />}
          <ul className="rows">
            {data.toReversed().map(({ id, from, message, timestamp, read }) => (
              <li key={id} className="stack tight">
                <div className="row">
                  <strong>{from}</strong>
                  {!read && <span className="badge busy">{t("Unread")}</span>}
                  <small className="muted">
                    <Time at={timestamp} />
                  </small>
                </div>
                <Markdown>{message}</Markdown>
              </li>
            ))}
          </ul>
          {has_more && <OnlyLatest count={data.length} />}
        </>
      )}
    </Loaded>
  );
}

export function Inboxes({ team }: { team: Team }) {
  const [chosen] = useFilter("agent");
  const reader = team.members.find(({ agentId }) => String(agentId) === chosen) ?? team.members[0];
  if (!reader)
    return (
      <div className="card">
        <Empty Icon={Inbox} title={t("No members")} />
      </div>
    );
  return (
    <div className="split reverse">
      <Card title={t("Members")}>
        <ul className="picks">
          {team.members.map(({ agentId, name, role }) => (
            <li key={agentId}>
              <Link
                href={`/teams/${team.id}/inboxes?agent=${agentId}`}
                aria-current={agentId === reader.agentId}
              >
                <strong>{name}</strong> <span className="muted">{role}</span>
              </Link>
            </li>
          ))}
        </ul>
      </Card>
      <Card title={t("Mail for {name}", { name: reader.name })}>
        <Mail team={team.name} agentId={reader.agentId} />
      </Card>
    </div>
  );
}
