import { Paperclip } from "lucide-react";
import type { ResultDetail } from "watchbill/sdk";
import { ROOT } from "../data/root.ts";
import { path } from "../data/url.ts";
import { count } from "../text/format.ts";
import { t } from "../text/locale.ts";
import { Badge } from "../ui/Badge.tsx";
import { Markdown } from "../ui/Markdown.tsx";

export const Report = ({ delivery: { content, results } }: { delivery: ResultDetail["delivery"] }) => (
  <div className="padded stack">
    <Markdown>{content.body}</Markdown>
    {content.attachments?.map(({ id, title, size }) => (
      <div key={id} className="row">
        <a className="button" href={ROOT + path`/v1/attachments/${id}`} download={title}>
          <Paperclip />
          {title}
        </a>
        <small className="muted">{t("{count} bytes", { count: count(size) })}</small>
      </div>
    ))}
    {results.map(({ type, target, status, error }) => (
      <small key={type + target} className="row muted">
        <Badge of={status} /> {type} · {target} {error}
      </small>
    ))}
  </div>
);
