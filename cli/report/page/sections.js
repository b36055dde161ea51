// The rest of the page: the summary, the timeline, the cards and the search.

const groupsAtOnce = 10;

function showSummary() {
  document.title = `${run.title}: ${run.status}`;
  const figure = (value, label, tone) =>
    element('div', 'card', element('b', value ? tone : '', value.toLocaleString('en')), element('small', '', label));
  const started = `${new Date(run.startedAt).toLocaleString()} by ${run.by}${run.checkMode ? ', in check mode' : ''}`;
  const heading = [
    element('h1', '', badge(run.status), run.title),
    element('p', 'dim', run.command),
    ...run.shipment.map((line) => element('p', 'dim', line)),
    element('p', 'dim', `Run ${run.id}, started ${started}`),
    run.notReached && element('p', 'changed', `Not reached. ${run.notReached}`),
    run.end?.error && element('pre', '', run.end.error),
  ];
  const figures = [
    figure(counts.total, plural(counts.total, 'host')),
    ...['changed', 'failed', 'unreachable'].map((state) => figure(counts[state], state, state)),
    figure(run.took, 'in all'),
  ];
  byId('summary').append(element('div', '', ...heading), element('div', 'figures', ...figures));
  for (const state of states) {
    byId('legend').append(element('span', '', element('span', `cell ${state}`, marks[state]), ` ${state}`));
    byId('state').append(new Option(`Hosts with a task ${state}`, state));
  }
}

function paceOf({ slowest, typical, isStraggler }) {
  const pace = element('small', 'pace', `typical ${duration(typical)} · slowest ${duration(slowest.took)}, `);
  pace.append(isStraggler ? element('span', 'badge straggler', 'straggler') : '', hosts[slowest.host]);
  return pace;
}

function showTimeline() {
  for (const { name, place, bar, busy, counts: own, pace } of tasks) {
    const tone = ['failed', 'unreachable', 'changed', 'ok'].find((state) => own[state]) ?? 'skipped';
    const track = element('div', `track ${tone}`);
    for (const [start, end] of bar) {
      const { style } = track.appendChild(element('i'));
      [style.left, style.width] = [`${start * 100}%`, `${(end - start) * 100}%`];
    }
    const parts = [element('span', 'task', name), track, element('span', 'took', duration(busy)), pace && paceOf(pace)];
    byId('timeline').appendChild(element('div', 'step', ...parts)).title = `${name} ${place}`;
  }
}

function showList(id, entries, render) {
  const list = byId(id).lastElementChild;
  function showFrom(first) {
    list.append(...entries.slice(first, first + groupsAtOnce).map(render));
    const rest = entries.length - first - groupsAtOnce;
    if (rest <= 0) return;
    const more = list.appendChild(element('button', 'more', `Show more (${rest} left)`));
    more.onclick = () => {
      more.remove();
      showFrom(first + groupsAtOnce);
    };
  }
  byId(id).hidden = entries.length === 0;
  list.replaceChildren();
  showFrom(0);
}

/** The cards of the groups in which the query finds a host. */
function showGroups(id, groups, block) {
  const foundIn = ({ task, hosts: members }) => members.filter((host) => query.finds(results[host][task])).length;
  function card(group) {
    const { task, state, text, range, hosts: members } = group;
    const part = foundIn(group) < members.length ? `${foundIn(group)} found of ` : '';
    const title = element('h3', '', badge(state), `${tasks[task].name} `, element('small', '', tasks[task].place));
    const where = element('p', 'dim', `${part}${counted(members.length, 'host')}: ${range}`);
    return element('div', `card group ${state}`, title, where, block(texts[text]));
  }
  showList(id, groups.filter(foundIn), card);
}

function search() {
  const state = byId('state').value;
  query.text = byId('search').value.trim().toLowerCase();
  const holds = (text) => text.toLowerCase().includes(query.text);
  const [inHost, inTask, inText] = [hosts.map(holds), tasks.map(({ name }) => holds(name)), texts.map(holds)];
  // A card's text has placeholders where its hosts' texts differ.
  const cards = [...failures, ...diffs].filter(({ text }) => query.text && inText[text]);
  const inCard = new Set(cards.flatMap(({ task, hosts: members }) => members.map((host) => results[host][task])));
  query.finds = (result) => {
    const isInText = inText[result.output] || inText[result.diff] || inText[result.cause] || inCard.has(result);
    return (!state || result.state === state) && (inHost[result.host] || inTask[result.column] || isInText);
  };
  showGrid(Boolean(state || query.text));
  showGroups('failures', failures, textBlock);
  showGroups('diffs', diffs, diffBlock);
  showList('warnings', state ? [] : warnings.filter(holds), (text) => element('div', 'card group changed', text));
}

showSummary();
showTimeline();
search();
byId('search').oninput = search;
byId('state').oninput = search;
