import type { z } from "zod";
import { describeFaults, faultsOf } from "../lib/validation.ts";
import { EventType } from "./envelope.ts";

/** The owner of the types that only Watchbill itself may emit. */
export const WATCHBILL = "watchbill";

export const COMMANDS = [
  "bloodbank.correlation.rebuild",
  "bloodbank.event.replay",
  "bloodbank.registry.refresh",
] as const;

export interface TypeDefinition<Type extends string = string> {
  type: Type;
  owner: string;
  kind: "event" | "command";
  /** What is wrong with a payload, if anything. */
  check(payload: unknown, publisher: string): Promise<string | undefined>;
}

/** Definitions of types that share an owner and a payload. A publisher keeps these beside its code. */
export const defineTypes = <const Type extends string>(
  owner: string,
  types: readonly Type[],
  schema: z.ZodType,
  kind: TypeDefinition["kind"] = "event",
): TypeDefinition<Type>[] =>
  types.map((type) => ({
    type,
    owner,
    kind,
    async check(payload) {
      const { error } = schema.safeParse(payload);
      return (
        error &&
        describeFaults(faultsOf(error).map(({ path, message }) => ({ path: ["payload", ...path], message })))
      );
    },
  }));

/** Watchbill's own `SUBJECT.CHANGE` types. */
export const ownTypes = <const Subject extends string, const Change extends string>(
  subject: Subject,
  changes: readonly Change[],
  schema: z.ZodType,
) =>
  defineTypes(
    WATCHBILL,
    changes.map((change) => `${subject}.${change}` as const),
    schema,
  );

/** Maps a type to its owner, kind and schema. A type that it lacks passes with envelope checks alone. */
export interface Registry {
  register(definitions: readonly TypeDefinition[]): void;
  /** Replaces those that came from schema files. They add types and override none. */
  replaceFiles(definitions: readonly TypeDefinition[]): void;
  find(type: string): TypeDefinition | undefined;
  list(): TypeDefinition[];
}

export function createRegistry(): Registry {
  const builtIn = new Map<string, TypeDefinition>();
  let fromFiles = new Map<string, TypeDefinition>();

  function assertNew({ type, kind }: TypeDefinition): void {
    if (!EventType.safeParse(type).success)
      throw new Error(`"${type}" is not an event type: use lower-case words joined by dots.`);
    if (builtIn.has(type))
      throw new Error(`The type ${type} belongs to ${builtIn.get(type)?.owner} already.`);
    if (kind === "command" && !COMMANDS.some((command) => command === type)) {
      throw new Error(
        `${type} cannot be a command: the backbone has only ${COMMANDS.join(", ")}. Make it an event, and consume that.`,
      );
    }
  }

  return {
    register(definitions) {
      for (const definition of definitions) {
        assertNew(definition);
        builtIn.set(definition.type, definition);
      }
    },
    replaceFiles(definitions) {
      definitions.forEach(assertNew);
      fromFiles = new Map(definitions.map((definition) => [definition.type, definition]));
    },
    find: (type) => builtIn.get(type) ?? fromFiles.get(type),
    list: () => [...builtIn.values(), ...fromFiles.values()].sort((a, b) => (a.type < b.type ? -1 : 1)),
  };
}
