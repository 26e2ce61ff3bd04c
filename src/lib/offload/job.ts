import { Problem, type ProblemStatus, tooLarge } from "../errors.ts";

export const MAX_SECONDS = 10;
export const MAX_HEAP_MB = 384;
/** The heap, and what it does not count: buffers, WebAssembly and Node itself. */
export const MAX_MEMORY_MB = 640;
/** The main thread has to take a result in. */
export const MAX_RESULT_MB = 32;

/** A call of one function that a module exports. */
export interface Job {
  module: string;
  name: string;
  args: unknown[];
}

/** An error loses its class between processes, so a refusal travels as its fields. */
export type Outcome =
  | { value: unknown }
  | { problem: { status: ProblemStatus; code: string; message: string } }
  | { error: unknown }
  | { oversized: true };

export async function functionFor({ module, name }: Job): Promise<(...args: unknown[]) => unknown> {
  return (await import(module))[name];
}

const TOO_COMPLEX = "too_complex";

export const tooComplex = (what: string, why: string) =>
  tooLarge({ code: TOO_COMPLEX, message: `${what} ${why}.`, fix: "It must be smaller or simpler." });

/** Whether a job was ended for passing a limit on time, memory or depth. */
export const isTooComplex = (error: unknown): error is Problem =>
  error instanceof Problem && error.code === TOO_COMPLEX;
