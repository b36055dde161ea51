/** Python's `items[start:stop:step]`, for a step that is not zero. */
export function sliceItems<T>(items: readonly T[], start: number | undefined, stop: number | undefined, step = 1): T[] {
  if (step === 1) return items.slice(start, stop);
  const [lowest, highest] = step > 0 ? [0, items.length] : [-1, items.length - 1];
  const clamp = (index: number) => Math.min(highest, Math.max(lowest, index < 0 ? index + items.length : index));
  const first = clamp(start ?? -step * Number.POSITIVE_INFINITY);
  const count = Math.ceil((clamp(stop ?? step * Number.POSITIVE_INFINITY) - first) / step);
  return Array.from({ length: count }, (_, position) => items[first + position * step] as T);
}
