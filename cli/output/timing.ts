// The callbacks `profile_tasks` and `timer`. They go by the run's own clock, so they are exact for a stack too.
import type { Settings } from '../../shared/config/settings.ts';
import type { TaskInfo } from '../../shared/run/api.ts';
import { misuse } from '../../shared/utilities/diagnostic.ts';
import { localTime } from './format.ts';
import type { Renderer } from './renderer.ts';
import { banner, print, width } from './terminal.ts';

const padded = (number: number, digits = 2): string => String(Math.floor(number)).padStart(digits, '0');

const stopwatch = (milliseconds: number): string =>
  `${Math.floor(milliseconds / 3_600_000)}:${padded((milliseconds / 60_000) % 60)}:${padded((milliseconds / 1000) % 60)}.${padded(milliseconds % 1000, 3)}`;

const weekdays = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const months = 'January February March April May June July August September October November December'.split(' ');

function longDate(time: number): string {
  const date = new Date(time);
  const offset = -date.getTimezoneOffset();
  const zone = `${offset < 0 ? '-' : '+'}${padded(Math.abs(offset) / 60)}${padded(Math.abs(offset) % 60)}`;
  const day = `${weekdays[date.getDay()]} ${padded(date.getDate())} ${months[date.getMonth()]} ${date.getFullYear()}`;
  return `${day}  ${localTime(time).slice(11)} ${zone}`;
}

function listLimit({ profileTasksLimit: written }: Settings): number {
  if (written === 'all') return Number.POSITIVE_INFINITY;
  if (/^\d+$/.test(written)) return Number(written);
  throw misuse(`The task_output_limit of profile_tasks is "${written}".`, 'Give a whole number, or "all".');
}

/** `flush` prints the results that the main output still holds back. */
export function profileTasks(settings: Settings, flush: () => void): Renderer {
  const limit = listLimit(settings);
  /** A task that comes up again, as in each `serial` batch, adds to its time. */
  const spent = new Map<string, { task: TaskInfo; milliseconds: number }>();
  let current: { milliseconds: number } | undefined;
  let [first, last] = [0, 0];
  let unseen: { task: TaskInfo; time: number } | undefined;

  function lap(time: number, isShown: boolean): void {
    const taken = Math.max(0, time - last);
    if (current) current.milliseconds += taken;
    last += taken;
    if (!isShown) return;
    const text = `${longDate(time)} (${stopwatch(taken)})       ${stopwatch(last - first)} `;
    flush();
    print(`${text}${'*'.repeat(Math.max(3, 79 - text.length))} `);
  }

  function begin(task: TaskInfo, time: number): void {
    lap(time, !settings.profileTasksSummaryOnly);
    const key = `${task.at?.file}:${task.at?.line}:${task.name}`;
    const entry = spent.get(key) ?? { task, milliseconds: 0 };
    spent.set(key, entry);
    current = entry;
  }

  function summarize(time: number): void {
    banner('TASKS RECAP');
    lap(time, true);
    print(`${'='.repeat(79)} `);
    const sign = { descending: -1, ascending: 1, none: 0 }[settings.profileTasksOrder];
    const sorted = [...spent.values()].sort((a, b) => sign * (a.milliseconds - b.milliseconds));
    for (const { task, milliseconds } of sorted.slice(0, limit)) {
      print(`${task.name} `.padEnd(width() - 9, '-') + ` ${(milliseconds / 1000).toFixed(2)}s`.padStart(9, '-'));
      if (task.at && settings.verbosity >= 2) print(`${task.at.file}:${task.at.line} `.padEnd(width(), '-'));
    }
  }

  return (event) => {
    if (event.kind === 'play' && first === 0) [first, last] = [event.time, event.time];
    else if (event.kind === 'task' && event.task.optional) unseen = event;
    else if (event.kind === 'task') begin(event.task, event.time);
    else if (event.kind === 'end' && first !== 0) summarize(event.end.time);
    else if (event.kind === 'result' && event.task === unseen?.task.id) {
      begin(unseen.task, unseen.time);
      unseen = undefined;
    }
  };
}

export function timer(): Renderer {
  let first: number | undefined;
  return (event) => {
    if (event.kind === 'play') first ??= event.time;
    if (event.kind !== 'end' || first === undefined) return;
    const seconds = Math.max(0, event.end.time - first) / 1000;
    const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
    banner('PLAYBOOK RECAP');
    print(`Playbook run took ${days} days, ${hours} hours, ${minutes} minutes, ${Math.floor(seconds % 60)} seconds\n`);
  };
}
