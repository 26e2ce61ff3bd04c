import type { Concern, Subscription } from "watchbill/sdk";
import { Link } from "wouter";
import { api } from "../data/api.ts";
import { useDirectory } from "../data/directory.ts";
import { path } from "../data/url.ts";
import { Rebind } from "../deliveries/Rebind.tsx";
import { t } from "../text/locale.ts";
import { ActionButton } from "../ui/ActionButton.tsx";
import { Badge } from "../ui/Badge.tsx";
import { Steady } from "../ui/Steady.tsx";
import { Time } from "../ui/Time.tsx";

/** The kinds that a person settles on the run's page, and that need no other advice. */
const SETTLED_ON_RUN: Concern["kind"][] = ["approval", "question", "confirmation", "paused"];

function placeToLook({ kind, member_id, execution_id, subscription_id }: Concern): string | undefined {
  if (kind === "undelivered") return "/deliveries?status=failed&kind=result";
  if (subscription_id) return "/deliveries";
  if (execution_id) return path`/executions/${execution_id}`;
  if (!member_id) return undefined;
  return kind === "cost_limit" ? path`/robots/${member_id}/config` : path`/robots/${member_id}/receipts`;
}

/** The server puts commands between backticks. */
const withCode = (text: string) =>
  text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));

export function ConcernRow(props: { concern: Concern; place: number; paused?: Subscription }) {
  const { concern, place, paused } = props;
  const { id, kind, member_id, robot_name, summary, text, fix, since, acknowledged } = concern;
  const mayChange = useDirectory().mayChange(member_id);
  const href = placeToLook(concern);
  return (
    <li className="need">
      <Badge of={kind} />
      <div className="trouble">
        <p className="clamp">
          <strong>{robot_name}</strong> {summary} {text}
        </p>
        {!SETTLED_ON_RUN.includes(kind) && <small className="muted">{withCode(fix)}</small>}
      </div>
      <span className="muted">
        <Time at={since} />
      </span>
      <Steady place={place}>
        {acknowledged && <span className="muted">{t("Acknowledged")}</span>}
        {!acknowledged && mayChange && (
          <ActionButton act={() => api.acknowledgeConcern(id)}>{t("Acknowledge")}</ActionButton>
        )}
        {paused && <Rebind subscription={paused} />}
        {!paused && href && (
          <Link className="button" href={href}>
            {kind === "question" && mayChange ? t("Answer") : t("Look")}
          </Link>
        )}
      </Steady>
    </li>
  );
}
