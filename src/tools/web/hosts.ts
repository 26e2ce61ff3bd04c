import { domainToASCII } from "node:url";
import { matchesGlob } from "../../lib/text.ts";

export const HOSTS_NEEDED =
  'A URL can carry whatever the agent\'s other tools have read, so say where fetch_url may go. Add hosts: [example.com, "*.example.org"] to the agent, or hosts: ["*"] for anywhere.';

const spelling = (host: string) => (domainToASCII(host) || host).replace(/\.$/, "");

/** Whether a host, or every host that a pattern fits, is among `hosts`. */
export const isListed = (hosts: readonly string[], host: string) =>
  hosts.some((pattern) => matchesGlob(spelling(pattern), spelling(host)));

/** Throws unless `fetch_url` may go there. With no list it may go nowhere. */
export function requireListed(hosts: readonly string[] | undefined, { hostname }: URL): void {
  if (!hosts) throw new Error(`Nothing was fetched. ${HOSTS_NEEDED}`);
  if (!isListed(hosts, hostname))
    throw new Error(`${hostname} is not among this agent's hosts: ${hosts.join(", ") || "none"}.`);
}
