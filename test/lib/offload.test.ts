import { expect, test } from "vitest";
import { offload } from "../../src/lib/offload/index.ts";

const jobs = offload<typeof import("../support/jobs.ts")>(new URL("../support/jobs.ts", import.meta.url));
const options = { what: "The input", owner: "a" };
const tooComplex = (why: RegExp) => ({ code: "too_complex", message: expect.stringMatching(why) });

test("a job runs in another process, which is given none of the server's variables", async () => {
  const value = { id: 7300000000000000123n, bytes: new Uint8Array([1, 2]) };
  expect(await jobs("echo", [value], options)).toEqual(value);
  expect(await jobs("pid", [], options)).not.toBe(process.pid);
  expect(await jobs("variables", [], options)).not.toHaveProperty("PATH");
});

test("small input is handled on the spot, unless it turns out to be slow", async () => {
  const small = { ...options, small: true };
  // On a busy machine any one try may be interrupted.
  await expect.poll(() => jobs("pid", [], small)).toBe(process.pid);
  expect(await jobs("spin", [100], small)).not.toBe(process.pid);
});

test.each([true, false])("errors are the same wherever the job ran (small: %s)", async (small) => {
  await expect(jobs("refuse", [], { ...options, small })).rejects.toMatchObject({
    status: 400,
    code: "no_pages",
  });
  await expect(jobs("matches", ["(", ""], { ...options, small })).rejects.toThrow(SyntaxError);
  await expect(jobs("recurse", [], { ...options, small })).rejects.toMatchObject(
    tooComplex(/nested too deeply/),
  );
});

test("a job past its time is ended, and says so", async () => {
  const job = jobs("matches", [String.raw`^(a+)+\1$`, `${"a".repeat(40)}!`], {
    ...options,
    small: true,
    seconds: 0.3,
  });
  await expect(job).rejects.toMatchObject(tooComplex(/^The input took more than 0.3 s/));
});

test.each(["fillHeap", "fillBuffers"] as const)(
  "a job past its memory is ended, and says so: %s",
  async (name) => {
    await expect(jobs(name, [], { ...options, seconds: 60 })).rejects.toMatchObject(
      tooComplex(/more than 384 MB of memory/),
    );
  },
);

test("one owner's slow jobs leave workers for others, and stop when they are cancelled", async () => {
  const cancel = new AbortController();
  const slow = Array.from({ length: 8 }, () =>
    jobs("spin", [9000], { ...options, signal: cancel.signal }).catch((error: Error) => error.message),
  );
  expect(await jobs("echo", ["served"], { ...options, owner: "b" })).toBe("served");
  cancel.abort(new Error("cancelled"));
  expect(await Promise.all(slow)).toEqual(Array(8).fill("cancelled"));
});

test("a result too large to take in is refused", async () => {
  await expect(jobs("bytes", [40_000_000], options)).rejects.toMatchObject(tooComplex(/more than 32 MB/));
});
