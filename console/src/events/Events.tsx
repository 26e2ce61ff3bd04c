import { ScrollText } from "lucide-react";
import type { Event } from "watchbill/sdk";
import { Link, useSearch } from "wouter";
import { api } from "../data/api.ts";
import { type Topic, useLive } from "../data/queries.ts";
import { path, useFilter } from "../data/url.ts";
import { dateTime, prettyJson } from "../text/format.ts";
import { t } from "../text/locale.ts";
import { Code } from "../ui/Code.tsx";
import { Search } from "../ui/Lists.tsx";
import { Loaded } from "../ui/Loaded.tsx";
import { Card, Empty, Page } from "../ui/Page.tsx";

const EVERYTHING: Topic[] = ["robots", "deliveries", "teams", "other"];
const PAGE_SIZE = 30;

function gistOf({ payload, source }: Event): string {
  const { robot, team, topology, agent, key, phase } = Object(payload) as Record<string, unknown>;
  return (
    [robot, team, topology, agent, key, phase].filter((each) => typeof each === "string").join(" · ") ||
    (source.app ?? "")
  );
}

function EventList({ events, current }: { events: Event[]; current?: string }) {
  const search = useSearch();
  return (
    <ol className="picks">
      {events.map((event) => (
        <li key={event.event_id}>
          <Link
            className="event"
            href={path`/events/${event.event_id}` + (search && `?${search}`)}
            aria-current={event.event_id === current}
          >
            <code>{event.event_type}</code>
            <span className="muted one-line grow">{gistOf(event)}</span>
            <small className="muted">{dateTime(event.timestamp, { second: "2-digit" })}</small>
          </Link>
        </li>
      ))}
    </ol>
  );
}

function Chain({ id }: { id: string }) {
  const chain = useLive(EVERYTHING, ["chain", id], () => api.getEventChain(id, { expand: "true" }));
  return (
    <Loaded query={chain}>
      {({ event_id, events = [], has_more }) => {
        const event = events.find((each) => each.event_id === event_id);
        return (
          <div className="stack first-when-narrow">
            {event && (
              <Card title={event.event_type}>
                <div className="padded">
                  <Code label={event_id}>{prettyJson(event.payload)}</Code>
                </div>
              </Card>
            )}
            <Card title={t("Its causes and effects")}>
              <EventList events={events.toSorted((a, b) => a.seq - b.seq)} current={event_id} />
              {has_more && <p className="pager muted">{t("There are more than are shown.")}</p>}
            </Card>
          </div>
        );
      }}
    </Loaded>
  );
}

export function Events({ id }: { id?: string }) {
  const [type] = useFilter("type");
  const [page, setPage] = useFilter("page");
  const query = {
    type: type.trim() || undefined,
    before: Number(page) || undefined,
    latest: "true",
    limit: PAGE_SIZE,
  };
  const events = useLive(page ? [] : EVERYTHING, ["events", query], () => api.listEvents(query));
  return (
    <Page title={t("Events")}>
      <div className={id && "split halves"}>
        <Card title={t("Log")} tools={<Search name="type" label={t("Type, as in task.#")} />}>
          <Loaded query={events}>
            {({ data }) => (
              <>
                {data.length === 0 && <Empty Icon={ScrollText} title={t("Nothing matches")} />}
                <EventList events={data.toReversed()} current={id} />
                <div className="pager">
                  <button type="button" disabled={!page} onClick={() => setPage("")}>
                    {t("Newest")}
                  </button>
                  <button
                    type="button"
                    disabled={data.length < PAGE_SIZE}
                    onClick={() => setPage(String(data[0]?.seq))}
                  >
                    {t("Older")}
                  </button>
                </div>
              </>
            )}
          </Loaded>
        </Card>
        {id && <Chain id={id} />}
      </div>
    </Page>
  );
}
