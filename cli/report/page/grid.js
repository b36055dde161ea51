// The grid of hosts and tasks, and the pane that shows its chosen cell. Only the rows in view are drawn.
// The grid is one stop for Tab, and the arrow keys move the choice.

const grid = byId('grid');
const [rowHeight, rowsDrawn, rowsInPage] = [22, 40, 15];
const isNarrow = matchMedia('(max-width: 800px)');

const hasFailed = results.map((own) => own.some(({ state }) => isLost(state)));
const failedFirst = [...hosts.keys()].sort((a, b) => hasFailed[b] - hasFailed[a]);
let shownHosts = failedFirst;
let chosen = { row: -1, column: 0 };
let firstDrawn;

const longestName = hosts.reduce((longest, name) => Math.max(longest, name.length), 4);
const nameWidth = () => Math.min(longestName, isNarrow.matches ? 18 : 44);

function sharedStart(name, other = '') {
  let length = 0;
  while (length < name.length && name[length] === other[length]) length++;
  return length;
}

/** A long name keeps its start, and the place where it differs from its neighbours. */
function shortName(host) {
  const [name, width] = [hosts[host], nameWidth()];
  if (name.length <= width) return name;
  const differsAt = Math.max(sharedStart(name, hosts[host - 1]), sharedStart(name, hosts[host + 1]));
  const end = Math.min(name.length, Math.max(width, differsAt + 4));
  const cut = (text) => (end < name.length ? `${text.slice(0, -1)}…` : text);
  const head = Math.floor(width / 3);
  return cut(end === width ? name.slice(0, end) : `${name.slice(0, head)}…${name.slice(end - width + head + 1, end)}`);
}

function showDetail() {
  const pane = byId('detail');
  const host = shownHosts[chosen.row];
  pane.classList.toggle('open', host !== undefined && pane.classList.contains('open'));
  if (host === undefined) return pane.replaceChildren(element('p', 'dim', 'Choose a cell to see its output and diff.'));
  const { name, play, place } = tasks[chosen.column];
  const result = results[host][chosen.column];
  const close = element('button', 'close', 'Close');
  close.onclick = () => pane.classList.remove('open');
  const facts = [play, place, result ? duration(result.took) : 'The host did not come to this task'];
  const parts = [
    close,
    element('h3', '', result && badge(result.state), hosts[host]),
    element('p', '', name),
    element('p', 'dim', facts.filter(Boolean).join(' · ')),
    result?.cause && textBlock(texts[result.cause]),
    result?.output && textBlock(texts[result.output]),
    result?.diff && diffBlock(texts[result.diff]),
  ];
  pane.replaceChildren(element('div', '', ...parts));
  const hit = pane.querySelector('mark');
  if (hit) hit.closest('pre').scrollTop = hit.offsetTop - 40;
}

function gridCell(host, row, column) {
  const result = results[host][column];
  const cell = element('span', `cell ${result?.state ?? ''}`, marks[result?.state]);
  cell.role = 'gridcell';
  cell.title = `${hosts[host]}, ${tasks[column].name}: ${result?.state ?? 'not reached'}`;
  cell.ariaLabel = cell.title;
  cell.classList.toggle('faint', result !== undefined && !query.finds(result));
  if (row === chosen.row && column === chosen.column) Object.assign(cell, { id: 'chosen', ariaSelected: 'true' });
  cell.onclick = () => choose(row, column);
  return cell;
}

function gridRow(host, row) {
  const name = Object.assign(element('span', 'host', shortName(host)), { role: 'rowheader', title: hosts[host] });
  const line = element('div', 'row', name, ...tasks.map((_, column) => gridCell(host, row, column)));
  Object.assign(line, { role: 'row', ariaRowIndex: row + 1 });
  line.style.top = `${row * rowHeight}px`;
  return line;
}

function drawRows(isOutdated = true) {
  const first = Math.max(0, Math.floor(grid.scrollTop / rowHeight / 10) * 10 - 2);
  if (first === firstDrawn && !isOutdated) return;
  firstDrawn = first;
  grid.style.setProperty('--name-width', `${nameWidth() * 7.6 + 24}px`);
  const rows = shownHosts.slice(first, first + rowsDrawn).map((host, offset) => gridRow(host, first + offset));
  byId('rows').replaceChildren(...rows);
}

function choose(row, column) {
  const within = (index, { length }) => Math.max(0, Math.min(length - 1, index));
  chosen = { row: within(row, shownHosts), column: within(column, tasks) };
  const top = chosen.row * rowHeight;
  const room = grid.clientHeight - byId('columns').offsetHeight - 2 * rowHeight;
  grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, top - room));
  drawRows();
  byId('detail').classList.add('open');
  showDetail();
  byId('chosen')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

/** Shows the hosts that the query finds, and chooses their first failure or, in a search, their first hit. */
// biome-ignore lint/correctness/noUnusedVariables: sections.js calls it.
function showGrid(isSearch) {
  shownHosts = failedFirst.filter((host) => results[host].some(query.finds));
  const found = results[shownHosts[0]]?.filter(query.finds) ?? [];
  const first = found.find(({ state }) => isLost(state)) ?? (isSearch ? found[0] : undefined);
  chosen = { row: first ? 0 : -1, column: first?.column ?? 0 };
  const part = shownHosts.length < hosts.length ? `${shownHosts.length.toLocaleString('en')} of ` : '';
  byId('shown').textContent = `${part}${counted(hosts.length, 'host')}, ${counted(tasks.length, 'task')}`;
  byId('nothing').hidden = shownHosts.length > 0 || !isSearch;
  grid.parentElement.hidden = shownHosts.length === 0;
  grid.ariaRowCount = shownHosts.length;
  byId('rows').style.height = `${shownHosts.length * rowHeight}px`;
  grid.scrollTop = 0;
  drawRows();
  showDetail();
}

grid.onkeydown = (event) => {
  const { row, column } = chosen;
  const target = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - rowsInPage, column],
    PageDown: [row + rowsInPage, column],
    Home: [event.ctrlKey ? 0 : row, 0],
    End: [event.ctrlKey ? Infinity : row, Infinity],
  }[event.key];
  if (!target || event.altKey || event.metaKey) return;
  event.preventDefault();
  choose(...target);
};
grid.onscroll = () => drawRows(false);
isNarrow.onchange = drawRows;
for (const { name, place } of tasks) {
  byId('columns').appendChild(element('div', '', element('span', '', name))).title = `${name} ${place}`;
}
