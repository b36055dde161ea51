// Generated plays in which most tasks only read, and now and then one host changes what another is about to read.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Scheduler } from './scheduler.ts';

const hosts = ['h1', 'h2', 'h3', 'h4'];
const lines = ['a', 'b', 'c', 'd', 'e', 'f'];
const look = (line) => ({ count: { line }, register: 'last' });
const sum = { set_fact: { sum: '{{ sum + last.count + 1 }}' } };

function tasksOf(dice, length) {
  const line = () => dice.pick(lines);
  const onOne = () => `inventory_hostname == '${dice.pick(hosts)}'`;
  const usual = [
    () => look(line()),
    () => look(line()),
    () => look(line()),
    () => look("{{ 'abcdef'[sum % 6] }}"),
    () => ({ count: { line: '{{ item }}' }, loop: [line(), line(), line()] }),
    () => sum,
    () => ({ name: 'Sum {{ sum }}', debug: { msg: '{{ sum }} among {{ ansible_play_hosts }}' } }),
    () => ({ ensure: { line: 'there' }, when: onOne() }),
    () => ({ append: { line: 'never' }, when: 'sum < 0' }),
    () => ({ ...look(line()), when: 'last.count > 0', register: 'other' }),
  ];
  const rare = [
    () => ({ ensure: { line: line() }, when: onOne(), notify: 'look' }),
    () => ({ ensure: { line: line() }, when: onOne() }),
    () => ({ ensure: { line: line() }, when: onOne(), delegate_to: dice.pick(hosts) }),
    () => ({ append: { line: `line ${dice.random()}`, seconds: dice.pick([0, 1]) }, when: onOne() }),
    () => ({ debug: { msg: `{{ hostvars.${dice.pick(hosts)}.sum | default(0) }}` } }),
    () => ({ ...sum, run_once: true }),
    () => ({ ...sum, delegate_to: dice.pick(hosts), delegate_facts: true, when: onOne() }),
    () => ({ ...look(line()), throttle: 1 }),
    () => ({ ...look(line()), until: 'last.count > 0', retries: 2, delay: 1, ignore_errors: true }),
    () => ({ include_tasks: 'included.yml', when: dice.pick([true, onOne()]) }),
    () => ({ meta: dice.pick(['flush_handlers', 'noop', 'end_host']), when: onOne() }),
    () => ({ ...look(line()), failed_when: onOne(), any_errors_fatal: dice.chance(0.2) }),
    () => ({ block: [sum, { assert: { that: `not ${onOne()}` } }, sum], rescue: [look(line()), sum], always: [sum] }),
  ];
  return Array.from({ length }, () => dice.pick(dice.chance(0.2) ? rare : usual)());
}

let folder: string | undefined;

/** Gives the path without its ending. */
export function writePlays(name, plays) {
  if (!folder) {
    const made = mkdtempSync(join(tmpdir(), 'plays-'));
    process.on('exit', () => rmSync(made, { recursive: true }));
    writeFileSync(join(made, 'included.yml'), JSON.stringify([look('a'), sum, look('b'), sum]));
    folder = made;
  }
  writeFileSync(join(folder, `${name}.yml`), JSON.stringify(plays));
  return join(folder, String(name));
}

/** Odd hosts are one machine, and so are even ones. */
export function writePlay(seed, tasks?) {
  const dice = new Scheduler(Number(seed) || 0);
  const play = {
    hosts: 'all',
    gather_facts: false,
    serial: !tasks && dice.chance(0.15) ? 3 : 0,
    vars: { sum: 0, last: { count: 0 }, ansible_host: 'm{{ inventory_hostname[1] | int % 2 }}' },
    handlers: [{ name: 'look', ...look('a') }],
    tasks: tasks ?? tasksOf(dice, 40),
  };
  return writePlays(seed, [play]);
}
