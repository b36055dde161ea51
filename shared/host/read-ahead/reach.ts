/** A reach is counted in questions of a survey. A script of its own takes the host far longer. */
export const costOfScript = 16;

/** Changes tend to come together, and reading past one is wasted. So a reach follows what has just been of use. */
export const reachAfter = (useful: number, { least = 0, most }: { least?: number; most: number }): number =>
  Math.min(Math.max(useful * 4, least), most);
