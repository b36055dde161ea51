/** How many parts a list of hosts has where it need not be complete. */
export const shortRange = 8;

interface Series {
  readonly before: string;
  readonly after: string;
  readonly first: string;
  last: string;
}

function successor(digits: string): string {
  return String(Number(digits) + 1).padStart(digits.length, '0');
}

/** Around the last number of the name's first label, or else of the whole name, as in an address. */
function split(host: string): Series {
  const [, before = host, first = '', after = ''] =
    /^((?:[^.]*[^.\d])?)(\d{1,9})(?!\.\d+\.\d+\.\d+$|\d)([^.\d]*(?:\..*)?)$/s.exec(host) ??
    /^((?:.*\D)?)(\d{1,9})(\D*)$/s.exec(host) ??
    [];
  return { before, after, first, last: first };
}

const compareText = (a: string, b: string): number => (a === b ? 0 : a < b ? -1 : 1);

const inOrder = (a: Series, b: Series): number =>
  compareText(a.before, b.before) ||
  compareText(a.after, b.after) ||
  a.first.length - b.first.length ||
  compareText(a.first, b.first);

export const sortHosts = (hosts: Iterable<string>): string[] =>
  Array.from(hosts, split)
    .sort(inOrder)
    .map(({ before, first, after }) => before + first + after);

/** Hosts as an inventory writes them, such as `db1, web[01:40]`. Past `most` parts, the rest is only counted. */
export function hostRange(hosts: Iterable<string>, most = Number.POSITIVE_INFINITY): string {
  const series: Series[] = [];
  for (const host of Array.from(new Set(hosts), split).sort(inOrder)) {
    const open = series.at(-1);
    const continues = open?.first && open.before === host.before && open.after === host.after;
    if (continues && successor(open.last) === host.first) open.last = host.first;
    else series.push(host);
  }
  const parts = series
    .slice(0, most)
    .map(({ before, first, last, after }) => before + (first === last ? first : `[${first}:${last}]`) + after);
  const rest = series.slice(most).reduce((sum, { first, last }) => sum + Number(last) - Number(first) + 1, 0);
  return parts.join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
