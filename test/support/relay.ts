import { once } from "node:events";
import { connect, createServer } from "node:net";
import pg from "pg";

/**
 * Stands between Watchbill and a PostgreSQL on a Unix socket, as a network does, and can go wrong
 * as one does. `url` leads to the same database through it.
 */
export async function startRelay(databaseUrl) {
  const [, user, database, query] = /^postgres:\/\/(.*)@\/(\w+)\?(.*)$/.exec(databaseUrl);
  const { host, port } = Object.fromEntries(new URLSearchParams(query));
  const links = new Set();
  let silencesNew = false;

  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect(`${host}/.s.PGSQL.${port}`);
    const link = { near, far, isSilent: silencesNew };
    links.add(link);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (bytes) => link.isSilent || to.write(bytes));
      for (const ending of ["end", "error"]) from.on(ending, () => link.isSilent || drop(link));
    }
  });
  function drop(link) {
    links.delete(link);
    link.near.destroySoon();
    link.far.destroySoon();
  }
  const dropAll = () => links.forEach(drop);
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `postgres://${user}@127.0.0.1:${server.address().port}/${database}`,
    /** From now on the open connections pass nothing either way, not even their closing. */
    silence() {
      for (const link of links) link.isSilent = true;
    },
    /** Whether connections that are made from now on are silent from the start. */
    silenceNew(on) {
      silencesNew = on;
    },
    /** As in a managed database's switchover: connections drop, and new ones are read-only while `spell` lasts. */
    async switchOver(spell) {
      const admin = new pg.Client(databaseUrl);
      await admin.connect();
      try {
        await admin.query(`alter database ${database} set default_transaction_read_only = on`);
        dropAll();
        await spell();
      } finally {
        await admin.query(`alter database ${database} reset default_transaction_read_only`);
        await admin.end();
      }
    },
    close() {
      dropAll();
      server.close();
    },
  };
}
