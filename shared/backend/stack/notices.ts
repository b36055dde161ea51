const firstNoticeSeconds = 10;
const secondsBetweenNotices = 30;

/** While `work` gives no sign of life, tells now and then what it waits for. */
export async function withNotices<T>(
  explain: () => Promise<string | undefined>,
  warn: (message: string) => void,
  work: (onSign: () => void) => Promise<T>,
): Promise<T> {
  let [lastSign, due] = [Date.now(), firstNoticeSeconds];
  async function look(): Promise<void> {
    const since = lastSign;
    const seconds = Math.round((Date.now() - since) / 1000);
    if (seconds < due) return;
    due = seconds + secondsBetweenNotices;
    // If the stack cannot be asked, `work` fails too and says why.
    const cause = await explain().catch(() => undefined);
    if (cause && lastSign === since) warn(`The run has waited for ${seconds} seconds: ${cause}`);
  }
  function onSign(): void {
    [lastSign, due] = [Date.now(), firstNoticeSeconds];
  }
  const timer = setInterval(look, 1000);
  try {
    return await work(onSign);
  } finally {
    clearInterval(timer);
    lastSign = Number.NaN;
  }
}
