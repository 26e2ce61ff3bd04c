import { Inbox, Send } from "lucide-react";
import type { Delivery, Subscription } from "watchbill/sdk";
import { Link } from "wouter";
import { api } from "../data/api.ts";
import { useDirectory } from "../data/directory.ts";
import { useLive } from "../data/queries.ts";
import { path, usePage } from "../data/url.ts";
import { t } from "../text/locale.ts";
import { word } from "../text/words.ts";
import { ActionButton } from "../ui/ActionButton.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Pager, useChoiceFilter } from "../ui/Lists.tsx";
import { Loaded } from "../ui/Loaded.tsx";
import { Card, Empty, Page } from "../ui/Page.tsx";
import { Time } from "../ui/Time.tsx";
import { Rebind, useMayChange, whyPaused } from "./Rebind.tsx";

const PAGE_SIZE = 20;

const pausedFirst = (all: Subscription[]) =>
  all.toSorted((a, b) => Number(b.status === "paused") - Number(a.status === "paused"));

function Sender({ robot }: { robot?: string | null }) {
  const { nameOf } = useDirectory();
  return <strong>{robot ? <Link href={path`/robots/${robot}`}>{nameOf(robot)}</Link> : t("Notices")}</strong>;
}

function SubscriptionRow({ subscription }: { subscription: Subscription }) {
  const { status, robot, channel, platform, title, paused_at } = subscription;
  return (
    <li className="need">
      <Badge of={status} />
      <p>
        <Sender robot={robot} />→ {[channel, title].filter(Boolean).join(" · ")}{" "}
        <span className="muted">{channel ? `· ${platform}` : platform}</span>
        <small className="muted block">{whyPaused(subscription)}</small>
      </p>
      <span className="muted">{paused_at && <Time at={paused_at} />}</span>
      <div className="row end">
        <Rebind subscription={subscription} />
      </div>
    </li>
  );
}

function DeliveryRow({ delivery, subscription }: { delivery: Delivery; subscription?: Subscription }) {
  const {
    id,
    kind,
    status,
    robot,
    channel,
    platform,
    target_removed,
    execution_id,
    last_error,
    sent_at,
    retry_at,
  } = delivery;
  const at = sent_at ?? retry_at;
  const mayResend = useMayChange(subscription);
  return (
    <li className="need">
      <Badge of={status} />
      <p>
        {(subscription || robot) && <Sender robot={robot} />}→ {channel ?? platform}{" "}
        <span className="muted">· {word(kind)}</span>
        <small className="muted block">{status !== "sent" && last_error}</small>
      </p>
      <span className="muted">{at && <Time at={at} />}</span>
      <div className="row end">
        {execution_id && <Link href={path`/executions/${execution_id}`}>{t("Execution")}</Link>}
        {(status === "failed" || (status === "held" && target_removed)) && mayResend && (
          <ActionButton act={() => api.resendDelivery(id)}>{t("Send again")}</ActionButton>
        )}
      </div>
    </li>
  );
}

export function Deliveries() {
  const page = usePage();
  const [status, statusMenu] = useChoiceFilter("status", t("Any state"), [
    "pending",
    "sent",
    "held",
    "failed",
    "cancelled",
  ]);
  const [kind, kindMenu] = useChoiceFilter("kind", t("Results and notices"), ["result", "notice"]);
  const subscriptions = useLive(["deliveries"], ["subscriptions"], () => api.listSubscriptions());
  const deliveries = useLive(["deliveries"], ["deliveries", status, kind], () =>
    api.listDeliveries({ status, kind }),
  );
  const subscriptionOf = ({ subscription_id }: Delivery) =>
    subscriptions.data?.data.find(({ id }) => id === subscription_id);
  return (
    <Page title={t("Deliveries")}>
      <Card title={t("Subscriptions")}>
        <Loaded query={subscriptions}>
          {({ data }) =>
            data.length === 0 ? (
              <Empty Icon={Inbox} title={t("No subscriptions yet")}>
                <p>{t("Give a robot a deliver target in the config file, or send /subscribe in a chat.")}</p>
              </Empty>
            ) : (
              <ul className="rows bounded">
                {pausedFirst(data).map((each) => (
                  <SubscriptionRow key={each.id} subscription={each} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <Card
        title={t("Latest deliveries")}
        tools={
          <>
            {kindMenu}
            {statusMenu}
          </>
        }
      >
        <Loaded query={deliveries}>
          {({ data, has_more }) => (
            <>
              {data.length === 0 && (
                <Empty
                  Icon={Send}
                  title={status || kind ? t("Nothing matches") : t("Nothing has been sent yet")}
                />
              )}
              <ul className="rows">
                {data
                  .toReversed()
                  .slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
                  .map((each) => (
                    <DeliveryRow key={each.id} delivery={each} subscription={subscriptionOf(each)} />
                  ))}
              </ul>
              <Pager page={page} pagesize={PAGE_SIZE} total={data.length} />
              {has_more && (
                <p className="pager muted">
                  {t("There are older deliveries than these. Use a filter to find them.")}
                </p>
              )}
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
