import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { Agent, buildConnector, type Dispatcher } from "undici";

export class PrivateAddress extends Error {
  constructor(host: string, address: string) {
    const what = host === address ? address : `${host} (${address})`;
    super(`${what} is a private address. To allow it, list it under tools.fetch_url.allow_private.`);
  }
}

/** Whether `address`, which `host` resolved to, is public or listed by name, address or range. */
export function mayConnect(host: string, address: string, allowPrivate: readonly string[]): boolean {
  const ip = ipaddr.process(address);
  if (ip.range() === "unicast") return true;
  return allowPrivate.some((entry) => {
    if (ipaddr.isValidCIDR(entry)) {
      const [network, bits] = ipaddr.parseCIDR(entry);
      return network.kind() === ip.kind() && ip.match(network, bits);
    }
    return isIP(entry) ? ipaddr.process(entry).toString() === ip.toString() : entry.toLowerCase() === host;
  });
}

const guards = new Map<string, Dispatcher>();

/**
 * A dispatcher that connects only where `mayConnect` agrees. It judges the address that the socket
 * is about to use, so neither a redirect nor a second DNS answer gets around it.
 */
export function guardedDispatcher(allowPrivate: readonly string[]): Dispatcher {
  const key = allowPrivate.join(" ");
  const known = guards.get(key);
  if (known) return known;

  const guardedLookup: LookupFunction = (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      if (error) return done(error, "");
      const permitted = found.filter(({ address }) => mayConnect(host, address, allowPrivate));
      const [first] = permitted;
      if (!first) done(new PrivateAddress(host, found[0]?.address ?? host), "");
      else if (options.all) done(null, permitted);
      else done(null, first.address, first.family);
    });
  const connect = buildConnector({ lookup: guardedLookup });
  const guard = new Agent({
    connect(options, done) {
      const host = options.hostname.replace(/^\[|\]$/g, "");
      // Node skips the lookup for a literal address.
      if (isIP(host) && !mayConnect(host, host, allowPrivate)) done(new PrivateAddress(host, host), null);
      else connect(options, done);
    },
  });
  guards.set(key, guard);
  return guard;
}
