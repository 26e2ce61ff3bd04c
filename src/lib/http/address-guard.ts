import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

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

export interface Guarded {
  /** Keeps a request from private addresses but these. Give it unless the URL is from the config file. */
  allowPrivate?: readonly string[];
}
