import type { Difference, Drift, Estate, HostMark } from '../../shared/requests/drift/api.ts';
import { cached } from '../../shared/utilities/cache.ts';
import { counted, localTime, taskTitle } from '../output/format.ts';
import { hostRange, shortRange, sortHosts } from '../output/host-range.ts';
import { harmless } from '../output/terminal.ts';
import { pageHead } from '../report/page/source.ts';
import { style } from './source.ts';
import { differenceTitle, headline, runLine, sinceLine } from './text.ts';

const mostColumns = 120;

/** Each has a sign as well as a colour. */
const looks: Readonly<Record<HostMark, { tone: string; sign: string; meaning: string }>> = {
  equal: { tone: 'ok', sign: '·', meaning: 'as wanted' },
  differs: { tone: 'changed', sign: '≠', meaning: 'differs' },
  mended: { tone: 'rescued', sign: '✓', meaning: 'mended by a real run' },
  unknown: { tone: 'failed', sign: '?', meaning: 'could not be checked' },
};

const text = (given: string): string => harmless(given).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function cell(mark: HostMark | undefined): string {
  if (!mark) return '<td>';
  const { tone, sign, meaning } = looks[mark];
  return `<td class="${tone}" title="${meaning}">${sign}`;
}

/** Hosts with the same history share a row, and those that differed last come first. */
function grid({ timeline: whole }: Estate): string {
  const timeline = whole.slice(-mostColumns);
  const rows = new Map<string, { hosts: string[]; lastTrouble: number }>();
  for (const host of sortHosts(new Set(timeline.flatMap(({ marks }) => [...marks.keys()])))) {
    const history = timeline.map(({ marks }) => marks.get(host));
    const lastTrouble = history.findLastIndex((mark) => mark === 'differs' || mark === 'unknown');
    cached(rows, history.map(cell).join(''), () => ({ hosts: [], lastTrouble })).hosts.push(host);
  }
  const columns = timeline.map(
    ({ run }) =>
      `<th scope="col" title="${text(`${run.id}: ${run.title}`)}"><span>${localTime(run.startedAt).slice(5, 16)}</span>`,
  );
  const body = [...rows]
    .sort(([, a], [, b]) => b.lastTrouble - a.lastTrouble)
    .map(
      ([cells, { hosts }]) =>
        `<tr><th scope="row" title="${text(hostRange(hosts))}">${text(hostRange(hosts, shortRange))}${cells}`,
    );
  const legend = Object.values(looks).map(({ tone, sign, meaning }) => `<b class="${tone}">${sign}</b> ${meaning}`);
  const cut = whole.length > mostColumns ? ` The latest ${mostColumns} of ${whole.length} runs are shown.` : '';
  return `<p class="dim marks">${legend.join(' ')}${cut}</p>
<div class="card history" tabindex="0" role="region" aria-label="Hosts against time"><table><thead><tr><td>${columns.join('')}<tbody>${body.join('\n')}</table></div>`;
}

const diffTones: Readonly<Record<string, string>> = { '+': 'ok', '-': 'failed', '@': 'rescued' };

function differenceCard(difference: Difference): string {
  const { since, items, diff } = difference;
  const lines = [...since.map(sinceLine), ...items.map((item) => `item: ${item}`)].map(
    (line) => `<p>${text(line)}</p>`,
  );
  const toned = diff
    .split('\n')
    .map((line) => `<span class="${diffTones[line.charAt(0)] ?? 'plain'}">${text(line)}</span>`);
  const shown = diff ? `<pre>${toned.join('\n')}</pre>` : '';
  return `<div class="card group changed"><h3>${text(differenceTitle(difference))}</h3>${lines.join('')}${shown}</div>`;
}

const section = (title: string, parts: readonly string[]): string =>
  parts.length > 0 ? `<section><h2>${text(title)}</h2>${parts.join('\n')}</section>` : '';

const note = (tone: string, line: string): string => `<div class="card group ${tone}">${text(line)}</div>`;

function estateSections(estate: Estate, isNamed: boolean): string {
  const { inventory, differences, mended, unchecked } = estate;
  return [
    section(`Hosts against time${isNamed ? `, in ${inventory}` : ''}`, [grid(estate)]),
    section('Different', differences.map(differenceCard)),
    section(
      'Mended',
      mended.map((each) => note('rescued', `${taskTitle(each.task)} on ${runLine(each)}`)),
    ),
    section(
      'Not checked',
      unchecked.map((each) => note('failed', runLine(each))),
    ),
  ].join('\n');
}

/** One page without any script. */
export function driftAsHtml(drift: Drift): string {
  const { estates, checks, latestCheck } = drift;
  return `${pageHead(`Drift: ${headline(drift)}`, style)}
<h1>${headline(drift)}</h1>
<p class="dim">From ${counted(checks, 'check run')}. The latest started ${localTime(latestCheck.startedAt)}.</p>
${latestCheck.end?.error ? note('failed', `It stopped with an error: ${latestCheck.end.error}`) : ''}
<main>${estates.map((estate) => estateSections(estate, estates.length > 1)).join('\n')}</main>
</html>
`;
}
