/** What the users of one server, or of one transaction, share: a value for each `make`, made on first use. */
export type State = <T>(make: () => T) => T;

export function createState(): State {
  const made = new Map<() => unknown, unknown>();
  return <T>(make: () => T) => {
    if (!made.has(make)) made.set(make, make());
    return made.get(make) as T;
  };
}
