import { Network, Plus, Users } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { allPages, api } from "../data/api.ts";
import { useAction, useLive } from "../data/queries.ts";
import { navigate } from "../data/url.ts";
import { useIsAdmin } from "../shell/session.ts";
import { t } from "../text/locale.ts";
import { Badge } from "../ui/Badge.tsx";
import { Dialog, Opener } from "../ui/Dialog.tsx";
import { Select, TextField } from "../ui/Form.tsx";
import { faultsOf } from "../ui/faults.ts";
import { Loaded } from "../ui/Loaded.tsx";
import { Card, Empty, Page } from "../ui/Page.tsx";
import { FromFile } from "../ui/ReadOnly.tsx";

function NewTeam({ close }: { close(): void }) {
  const templates = useLive(["teams"], ["templates"], () => api.listTemplates()).data?.data ?? [];
  const [name, setName] = useState("");
  const [template, setTemplate] = useState("");
  const creating = useAction(
    () => api.createTeam({ name, templateName: template || undefined }),
    ({ id }) => navigate(`/teams/${id}`),
  );
  const faults = faultsOf(creating.error, { name: /^name/, template: /^template/ });
  return (
    <Dialog
      title={t("New team")}
      submit={t("Create team")}
      busy={creating.isPending}
      error={faults.rest}
      onSubmit={creating.mutate}
      onClose={close}
    >
      <TextField label={t("Name")} required value={name} onChange={setName} fault={faults.of.name} />
      <Select
        label={t("Template")}
        value={template}
        onChange={setTemplate}
        options={[["", t("None")], ...templates.map((each) => each.name)]}
        hint={templates.find((each) => each.name === template)?.description}
        fault={faults.of.template}
      />
    </Dialog>
  );
}

export function Teams() {
  const topologies = useLive(["teams"], ["topologies"], () => allPages(api.listTopologies));
  const teams = useLive(["teams"], ["teams"], () => api.listTeams());
  return (
    <Page
      title={t("Teams")}
      actions={
        useIsAdmin() && (
          <Opener
            label={
              <>
                <Plus />
                {t("New team")}
              </>
            }
            className="primary"
          >
            {(close) => <NewTeam close={close} />}
          </Opener>
        )
      }
    >
      <div className="split reverse">
        <Card title={t("Topologies")}>
          <Loaded query={topologies}>
            {(all) => (
              <>
                {all.length === 0 && (
                  <Empty Icon={Network} title={t("No topologies yet")}>
                    <p>{t("A topology is teams and their dependencies. Declare one in the config file.")}</p>
                  </Empty>
                )}
                <ul className="picks">
                  {all.map(({ id, name, memberCount }) => (
                    <li key={id}>
                      <Link href={`/topologies/${id}`}>
                        <strong>{name}</strong>
                        <small className="muted block">{t("Teams: {count}", { count: memberCount })}</small>
                      </Link>
                    </li>
                  ))}
                </ul>
              </>
            )}
          </Loaded>
        </Card>
        <Card title={t("All teams")}>
          <Loaded query={teams}>
            {({ data }) => (
              <>
                {data.length === 0 && (
                  <Empty Icon={Users} title={t("No teams yet")}>
                    <p>{t("A team is agents with a shared board and inboxes. Start one from a template.")}</p>
                  </Empty>
                )}
                <ul className="picks">
                  {data.map(({ id, name, coordination, members, description, managed }) => (
                    <li key={id}>
                      <Link href={`/teams/${id}`}>
                        <strong>{name}</strong> <Badge of={coordination} /> {managed && <FromFile />}{" "}
                        <span className="muted">{description}</span>
                        <small className="muted one-line">
                          {members.map((each) => each.name).join(", ") || t("No members")}
                        </small>
                      </Link>
                    </li>
                  ))}
                </ul>
              </>
            )}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
