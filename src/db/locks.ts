/** A statement that holds a named lock until its transaction ends. Other installs in the database have their own. */
export const takeLock = (name: "migrate" | "apply" | "templates") =>
  `select pg_advisory_xact_lock(hashtext(current_schema()), hashtext('watchbill.${name}'))`;
