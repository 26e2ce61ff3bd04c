import { invalid } from "../../src/lib/errors.ts";

// Work for the worker pool's tests. Whatever runs away has an end of its own too.

export const pid = () => process.pid;
export const echo = async <T>(value: T) => value;
export const variables = () => ({ ...process.env });
export const matches = (pattern: string, text: string) => new RegExp(pattern).test(text);
export const bytes = (length: number) => new Uint8Array(length);
export const recurse = (): number => 1 + recurse();

export function refuse(): never {
  throw invalid({ code: "no_pages", message: "It has no pages." });
}

export function spin(ms: number): number {
  for (const end = Date.now() + ms; Date.now() < end; );
  return process.pid;
}

export const fillHeap = () => Array.from({ length: 8 }, () => new Array(16_000_000).fill(0.5)).length;

export function fillBuffers(): number {
  const held = Array.from({ length: 8 }, () => Buffer.alloc(100_000_000, 1));
  return spin(2000) + held.length;
}
