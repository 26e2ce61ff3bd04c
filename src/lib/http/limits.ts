/** The most that is read of one answer, or of one message in a stream, after decompression. */
export const MAX_MESSAGE_SIZE = 16_000_000;
/** A model's stream spends some 300 bytes on each token. */
const MAX_STREAM_SIZE = 128_000_000;
/** After reading this much, other work gets a turn. */
export const BYTES_PER_TURN = 16_384;

export interface ReadLimits {
  /** In place of `MAX_MESSAGE_SIZE`. */
  maxBytes?: number;
  /** The caller takes an event stream an event at a time, so the limit is on each event. */
  streams?: boolean;
}

export class TooMuchSent extends Error {
  constructor(maxBytes: number, how = "") {
    super(`it sent more than ${maxBytes / 1_000_000} MB${how}, which is the limit`);
  }
}

/** The limit that lies behind an error, however a library has wrapped it. */
export function limitBehind(error: unknown): TooMuchSent | undefined {
  if (error instanceof TooMuchSent) return error;
  return error instanceof Error ? limitBehind(error.cause) : undefined;
}

export const isEventStream = (contentType: string | null | undefined) =>
  /^text\/event-stream/i.test(contentType ?? "");

const BLANK_LINES = ["\n\n", "\n\r\n", "\r\r"];

/** Counts a body's chunks, and gives an error for the one that passes a limit. */
export function createMeter(
  { maxBytes = MAX_MESSAGE_SIZE, streams }: ReadLimits,
  contentType: string | null | undefined,
): (chunk: Uint8Array) => TooMuchSent | undefined {
  const hasEvents = streams && isEventStream(contentType);
  let total = 0;
  let inMessage = 0;
  /** A blank line may be split between chunks. */
  let tail = Buffer.alloc(0);
  return (chunk) => {
    total += chunk.length;
    inMessage += chunk.length;
    if (inMessage > maxBytes) return new TooMuchSent(maxBytes, hasEvents ? " in one event" : "");
    if (!hasEvents) return undefined;
    const bytes = Buffer.concat([tail, chunk]);
    tail = bytes.subarray(-2);
    const end = Math.max(...BLANK_LINES.map((blank) => bytes.lastIndexOf(blank)));
    if (end >= 0) inMessage = bytes.length - end;
    return total > MAX_STREAM_SIZE ? new TooMuchSent(MAX_STREAM_SIZE) : undefined;
  };
}
