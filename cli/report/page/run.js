// The run's data, and the ways to show its texts. The page never parses text as markup.
// biome-ignore-all lint/correctness/noUnusedVariables: The other parts of the script use them.

const byId = (id) => document.getElementById(id);
const { run, counts, states, hosts, tasks, failures, diffs, warnings, texts } = JSON.parse(byId('data').textContent);

const marks = { ok: '✓', changed: '~', skipped: '–', failed: '✕', unreachable: '!', ignored: 'i', rescued: 'r' };
const isLost = (state) => state === 'failed' || state === 'unreachable';
const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);
const counted = (count, noun) => `${count.toLocaleString('en')} ${plural(count, noun)}`;

function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  return milliseconds < 120_000 ? `${(milliseconds / 1000).toFixed(1)} s` : `${(milliseconds / 60_000).toFixed(1)} min`;
}

/** For each host, its result of each task that it came to. */
const results = hosts.map(() => []);
for (const [column, { cells }] of tasks.entries()) {
  for (let at = 0; at < cells.length; ) {
    const [host, state, took, output, diff, cause] = cells.slice(at, at + 6);
    results[host][column] = { host, column, state: states[state], took, output, diff, cause };
    at += 6;
  }
}

/** What the search box and the filter ask for. */
const query = { text: '', finds: () => true };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const badge = (state) => element('span', `badge ${state}`, state);

/** With what the search asks for marked. */
function marked(text) {
  if (!query.text) return [text];
  const pattern = new RegExp(`(${query.text.replace(/[^\w\s]/g, '\\$&')})`, 'i');
  return text.split(pattern).map((part, index) => (index % 2 ? element('mark', '', part) : part));
}

const textBlock = (text) => element('pre', '', ...marked(text));

function diffBlock(text) {
  const tones = { '+': 'ok', '-': 'failed', '@': 'ignored' };
  const block = element('pre');
  for (const line of text.split('\n')) block.append(element('span', tones[line[0]] ?? 'plain', ...marked(`${line}\n`)));
  return block;
}
