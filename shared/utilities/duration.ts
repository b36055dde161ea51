const unitSeconds: Readonly<Record<string, number>> = { d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001, '': 1 };

/** The seconds in `90`, `30s`, `5m` or `1h30m`. Undefined for any other text. */
export function parseDuration(written: string): number | undefined {
  if (!/^(\d+(\.\d+)?|(\d+(\.\d+)?(d|h|ms|m|s))+)$/.test(written)) return undefined;
  const parts = [...written.matchAll(/([\d.]+)([a-z]*)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (unitSeconds[unit] ?? 1), 0);
}
