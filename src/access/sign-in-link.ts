import { type Clock, later } from "../lib/clock.ts";
import { toMs } from "../lib/duration.ts";
import { randomSecret } from "../lib/kept-secret.ts";
import { matchesSecret } from "./proofs.ts";

export interface SignInLink {
  code: string;
  /** Gives the token for the right code, the first time. */
  redeem(code: string): string | undefined;
}

/** A code that stands for a token once. It is printed, and so may reach a log: hence its short life. */
export function createSignInLink(clock: Clock, token: string): SignInLink {
  const code = randomSecret();
  const expiresAt = later(clock.now(), toMs("1h"));
  let used = false;
  return {
    code,
    redeem(given) {
      if (used || clock.now() > expiresAt || !matchesSecret(given, code)) return undefined;
      used = true;
      return token;
    },
  };
}
