import { createHash } from "node:crypto";

/** A public name for the server that holds this key. With a fresh challenge, only that server can give it. */
export const instanceOf = (localKey: string, challenge = "") =>
  createHash("sha256")
    .update(localKey + challenge)
    .digest("hex")
    .slice(0, 16);
