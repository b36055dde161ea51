/** What runs in the report. It never parses text as markup, and draws only the rows of the grid that are in view. */
export const pageScript = String.raw`
'use strict';
const byId = (id) => document.getElementById(id);
const { run, counts, states, hosts, tasks, failures, diffs, warnings, texts } = JSON.parse(byId('data').textContent);
const marks = { ok: '✓', changed: '~', skipped: '–', failed: '✕', unreachable: '!', ignored: 'i', rescued: 'r' };
const [rowHeight, rowsDrawn, cellFields, groupsAtOnce] = [22, 40, 5, 10];
const isLost = (state) => state === 'failed' || state === 'unreachable';
const counted = (count, noun) => count.toLocaleString('en') + ' ' + noun + (count === 1 ? '' : 's');
const duration = (ms) => (ms < 1000 ? Math.round(ms) + ' ms' : ms < 120000 ? (ms / 1000).toFixed(1) + ' s' : (ms / 60000).toFixed(1) + ' min');

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// For each host, its results in the order of the tasks.
const results = hosts.map(() => []);
tasks.forEach((task, column) => {
  task.slowest = { took: -1 };
  for (let at = 0; at < task.cells.length; at += cellFields) {
    const [host, state, took, output, diff] = task.cells.slice(at, at + cellFields);
    const result = { host, column, state: states[state], took, output, diff };
    results[host].push(result);
    if (took > task.slowest.took) task.slowest = result;
  }
});
const hasFailed = results.map((own) => own.some(({ state }) => isLost(state)));
const failedFirst = [...hosts.keys()].sort((a, b) => hasFailed[b] - hasFailed[a]);
let shownHosts = failedFirst;
let isFound = () => true;

const badge = (state) => element('span', 'badge ' + state, state);

function diffBlock(text) {
  const tones = { '+': 'ok', '-': 'failed', '@': 'ignored' };
  const block = element('pre');
  for (const line of text.split('\n')) block.append(element('span', tones[line[0]] ?? 'plain', line + '\n'));
  return block;
}

function showSummary() {
  document.title = run.title + ': ' + run.status;
  const figure = (value, label, tone) =>
    element('div', 'card', element('b', value ? tone : '', value.toLocaleString('en')), element('small', '', label));
  const started = new Date(run.startedAt).toLocaleString() + ' by ' + run.by + (run.checkMode ? ', in check mode' : '');
  byId('summary').append(
    element('div', '',
      element('h1', '', badge(run.status), run.title),
      element('p', 'dim', run.command),
      element('p', 'dim', 'Run ' + run.id + ', started ' + started),
      run.notReached && element('p', 'changed', 'Not reached. ' + run.notReached),
      run.end?.error && element('pre', '', run.end.error)),
    element('div', 'figures',
      figure(counts.total, 'hosts'),
      figure(counts.changed, 'changed', 'changed'),
      figure(counts.failed, 'failed', 'failed'),
      figure(counts.unreachable, 'unreachable', 'unreachable'),
      figure(run.took, 'in all')));
  for (const state of states) {
    byId('legend').append(element('span', '', element('span', 'cell ' + state, marks[state]), ' ' + state));
    byId('state').append(new Option('Hosts with a task ' + state, state));
  }
}

function showDetail(result) {
  if (!result) return byId('detail').replaceChildren(element('p', 'dim', 'Choose a cell to see its output and diff.'));
  const { name, play, place } = tasks[result.column];
  byId('detail').replaceChildren(element('div', '',
    element('h3', '', badge(result.state), hosts[result.host]),
    element('p', '', name),
    element('p', 'dim', [play, place, duration(result.took)].filter(Boolean).join(' · ')),
    result.output && element('pre', '', texts[result.output]),
    result.diff && diffBlock(texts[result.diff])));
}

function gridRow(host, position) {
  const cells = tasks.map(() => element('span', 'cell'));
  for (const result of results[host]) {
    const cell = element('button', 'cell ' + result.state + (isFound(result) ? '' : ' faint'), marks[result.state]);
    cell.title = cell.ariaLabel = hosts[host] + ', ' + tasks[result.column].name + ': ' + result.state;
    cell.onclick = () => showDetail(result);
    cells[result.column] = cell;
  }
  const name = element('span', 'host', hosts[host]);
  name.title = hosts[host];
  const row = element('div', 'row', name, ...cells);
  row.style.top = position * rowHeight + 'px';
  return row;
}

let firstDrawn;
function drawRows() {
  const first = Math.max(0, Math.floor(byId('grid').scrollTop / rowHeight / 10) * 10 - 2);
  if (first === firstDrawn) return;
  firstDrawn = first;
  const rows = shownHosts.slice(first, first + rowsDrawn).map((host, offset) => gridRow(host, first + offset));
  byId('rows').replaceChildren(...rows);
}

function showTimeline() {
  for (const { name, place, bar, busy, counts, slowest } of tasks) {
    const track = element('div', 'track ' + (['failed', 'unreachable', 'changed', 'ok'].find((state) => counts[state]) ?? 'skipped'));
    for (const [start, end] of bar) {
      const { style } = track.appendChild(element('i'));
      [style.left, style.width] = [start * 100 + '%', (end - start) * 100 + '%'];
    }
    const slow = element('small', '', 'slowest: ' + hosts[slowest.host] + ', ' + duration(slowest.took));
    const step = element('div', 'step', element('span', 'task', name), track, element('span', 'took', duration(busy)), slow);
    step.title = name + ' ' + place;
    byId('timeline').append(step);
    byId('columns').appendChild(element('div', '', element('span', '', name))).title = step.title;
  }
}

function showList(id, entries, render) {
  const list = byId(id).lastElementChild;
  function showFrom(first) {
    list.append(...entries.slice(first, first + groupsAtOnce).map(render));
    const rest = entries.length - first - groupsAtOnce;
    if (rest <= 0) return;
    const more = list.appendChild(element('button', 'more', 'Show more (' + rest + ' left)'));
    more.onclick = () => {
      more.remove();
      showFrom(first + groupsAtOnce);
    };
  }
  byId(id).hidden = entries.length === 0;
  list.replaceChildren();
  showFrom(0);
}

const groupCard = (block) => ({ task, state, text, range, hosts: members }) =>
  element('div', 'card group ' + state,
    element('h3', '', badge(state), tasks[task].name + ' ', element('small', '', tasks[task].place)),
    element('p', 'dim', counted(members.length, 'host') + ': ' + range),
    block(texts[text]));

function search() {
  const [wanted, state] = [byId('search').value.trim().toLowerCase(), byId('state').value];
  const holds = (text) => !wanted || text.toLowerCase().includes(wanted);
  const [inHost, inTask, inText] = [hosts.map(holds), tasks.map(({ name }) => holds(name)), texts.map(holds)];
  isFound = (result) =>
    (!state || result.state === state) &&
    (inHost[result.host] || inTask[result.column] || inText[result.output] || inText[result.diff]);
  const isGroupFound = (group) => inTask[group.task] || inText[group.text] || group.hosts.some((host) => inHost[host]);
  shownHosts = failedFirst.filter((host) => results[host].some(isFound));
  const part = shownHosts.length < hosts.length ? shownHosts.length.toLocaleString('en') + ' of ' : '';
  byId('shown').textContent = part + counted(hosts.length, 'host') + ', ' + counted(tasks.length, 'task');
  byId('rows').style.height = shownHosts.length * rowHeight + 'px';
  [byId('grid').scrollTop, firstDrawn] = [0, undefined];
  drawRows();
  showList('failures', failures.filter(isGroupFound), groupCard((text) => element('pre', '', text)));
  showList('diffs', diffs.filter(isGroupFound), groupCard(diffBlock));
  showList('warnings', warnings.filter(holds), (text) => element('div', 'card group changed', text));
}

showSummary();
showTimeline();
search();
showDetail(results[failedFirst[0]]?.find(({ state }) => isLost(state)));
byId('grid').onscroll = drawRows;
byId('search').oninput = byId('state').oninput = search;
`;
