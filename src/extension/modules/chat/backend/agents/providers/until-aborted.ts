/** Settles as `work` does, or rejects with the signal's reason as soon as it is aborted, however stuck `work` is. */
export async function untilAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const settled = new AbortController();
  const aborted = new Promise<never>((_, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason as Error), { signal: settled.signal });
  });
  try {
    return await Promise.race([aborted, work()]);
  } finally {
    settled.abort();
  }
}
