import { starterOf } from '../../shared/requests/history.ts';
import { countHostVerdicts } from '../../shared/run/stats.ts';
import { duration, placeOf } from '../output/format.ts';
import { hostRange, sortHosts } from '../output/host-range.ts';
import { harmless } from '../output/terminal.ts';
import { busyTime, countStates, type Digest, type Group, paceOf, states, type TaskDigest } from './digest.ts';
import { pageHead, pageScript, pageStyle } from './page/source.ts';
import { commandOf, notReachedText, shipmentOf } from './text.ts';

/** Past this many characters in all, only the output of failures is added. */
const outputBudget = 30_000_000;
/** A bar of the timeline has at most this many pieces. */
const timelineSteps = 500;

/** Each distinct text is in the page once. */
class Texts {
  readonly indexes = new Map<string, number>([['', 0]]);
  size = 0;

  indexOf(text: string): number {
    const known = this.indexes.get(text);
    if (known !== undefined) return known;
    this.size += text.length;
    return this.indexes.set(text, this.indexes.size).size - 1;
  }
}

function pageData({ record, status, tasks, failures, diffs, warnings, recap, notReached }: Digest) {
  const names = new Set<string>();
  for (const { results } of tasks) for (const { host } of results) names.add(host);
  const hosts = sortHosts(names);
  const hostIndexes = new Map(hosts.map((host, index) => [host, index]));
  const taskIndexes = new Map(tasks.map((task, index) => [task, index]));
  const texts = new Texts();
  const times = tasks.map(busyTime);
  const last = times.reduce((latest, { spans }) => Math.max(latest, spans.at(-1)?.[1] ?? 0), record.end?.time ?? 0);
  const length = Math.max(1, last - record.startedAt);

  function cellsOf({ results }: TaskDigest): number[] {
    const cells: number[] = [];
    for (const { host, state, startedAt, time, output, diff, cause } of results) {
      const kept = cause || texts.size < outputBudget ? output : '(left out to keep this page small)';
      const index = hostIndexes.get(host) ?? 0;
      cells.push(
        index,
        states.indexOf(state),
        time - startedAt,
        ...[kept, diff, cause].map((text) => texts.indexOf(text)),
      );
    }
    return cells;
  }

  function barOf(spans: readonly [number, number][]): number[][] {
    const step = (time: number) => Math.round(((time - record.startedAt) / length) * timelineSteps) / timelineSteps;
    const pieces: [number, number][] = [];
    for (const [start, end] of spans) {
      const open = pieces.at(-1);
      if (open && step(start) <= open[1]) open[1] = step(end);
      else pieces.push([step(start), step(end)]);
    }
    return pieces;
  }

  function paceOnPage(task: TaskDigest) {
    const pace = paceOf(task);
    return pace && { ...pace, slowest: { ...pace.slowest, host: hostIndexes.get(pace.slowest.host) } };
  }

  const group = ({ task, state, text, hosts: members }: Group) => ({
    task: taskIndexes.get(task),
    state,
    text: texts.indexOf(text),
    range: hostRange(members),
    hosts: members.map((host) => hostIndexes.get(host)),
  });

  return {
    run: {
      ...record,
      status,
      by: starterOf(record),
      command: commandOf(record),
      took: duration(length),
      invocation: undefined,
      folders: undefined,
      subject: undefined,
      shipment: shipmentOf(record).map(harmless),
      notReached: notReached.length === 0 ? '' : harmless(notReachedText(notReached)),
    },
    counts: countHostVerdicts(recap),
    states,
    hosts,
    warnings,
    tasks: tasks.map((task, index) => ({
      name: task.info.name,
      play: task.play,
      place: task.info.at ? placeOf(task.info.at) : '',
      counts: countStates(task),
      busy: times[index]?.total,
      bar: barOf(times[index]?.spans ?? []),
      pace: paceOnPage(task),
      cells: cellsOf(task),
    })),
    failures: failures.map(group),
    diffs: diffs.map(group),
    texts: Array.from(texts.indexes.keys(), harmless),
  };
}

/** The markup is constant. All that comes from the run is data, which the script shows as text. */
export function htmlReport(digest: Digest): string {
  const data = JSON.stringify(pageData(digest)).replaceAll('<', '\\u003c');
  return `${pageHead('Drover run', pageStyle, pageScript)}
<header id="summary"></header>
<nav>
  <input id="search" type="search" placeholder="Search hosts, tasks, output and diffs" aria-label="Search">
  <select id="state" aria-label="Which hosts"><option value="">All hosts</option></select>
</nav>
<noscript>This report needs JavaScript. "drover show" prints the same as text.</noscript>
<main>
  <section id="failures"><h2>Failures</h2><div></div></section>
  <section id="warnings"><h2>Warnings</h2><div></div></section>
  <section>
    <h2>Hosts and tasks <small id="shown" role="status"></small></h2>
    <p id="legend"></p>
    <p id="nothing" class="card">Nothing matches the search and the filter.</p>
    <div class="split">
      <div id="grid" class="card" tabindex="0" role="grid" aria-label="Hosts and tasks" aria-activedescendant="chosen"><div id="columns" aria-hidden="true"></div><div id="rows"></div></div>
      <aside id="detail" class="card" aria-live="polite"></aside>
    </div>
  </section>
  <section><h2>Where the time went</h2><div id="timeline" class="card"></div></section>
  <section id="diffs"><h2>Diffs</h2><div></div></section>
</main>
<script type="application/json" id="data">${data}</script>
<script>${pageScript}</script>
</html>
`;
}
