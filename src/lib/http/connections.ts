import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { Agent, buildConnector, type Dispatcher } from "undici";
import { mayConnect, PrivateAddress } from "./address-guard.ts";

export { fetch, request } from "undici";

// Every request must bring a signal with its deadline; undici's five minutes would cut a slow local model short.
const trusted = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

const guards = new Map<string, Dispatcher>();

/**
 * A dispatcher that connects only where `mayConnect` agrees. It judges the address that the socket
 * is about to use, so neither a redirect nor a second DNS answer gets around it.
 */
function guardedDispatcher(allowPrivate: readonly string[]): Dispatcher {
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

export const dispatcherFor = (allowPrivate?: readonly string[]) =>
  allowPrivate ? guardedDispatcher(allowPrivate) : trusted;
