import { randomUUID } from 'node:crypto';
import { dumpJson } from '../../shared/formats/json.ts';
import type { RunEvent, TaskInfo } from '../../shared/run/api.ts';
import { printable, without } from '../../shared/run/shown/fields.ts';
import type { Position } from '../../shared/utilities/diagnostic.ts';
import { toValue } from '../../shared/values/plain.ts';
import type { Dict } from '../../shared/values/value.ts';
import type { Renderer, ResultEvent } from './renderer.ts';
import { print } from './terminal.ts';

type Heading = { duration: { start: string; end?: string }; id: string; name: string; path: string };
type TaskEntry = { task: Heading; hosts: Dict };
type PlayEntry = { play: Heading; tasks: TaskEntry[] };

const timestamp = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

const heading = (name: string, time: number, at: Position | undefined): Heading => ({
  duration: { start: timestamp(time) },
  id: randomUUID(),
  name,
  path: at ? `${at.file}:${at.line}` : '',
});

function hostResult({ status, result }: ResultEvent, action: string): Dict {
  const fields = without(result, ['failed', 'skipped']).set('action', action);
  return status === 'ok' || status === 'changed' ? fields : fields.set(status, true);
}

function document(plays: PlayEntry[], { stats, customStats }: Extract<RunEvent, { kind: 'end' }>): string {
  const report = {
    plays,
    stats: new Map([...stats].map(([host, counts]) => [host, toValue({ ...counts })])),
    custom_stats: without(new Map(customStats), ['_run']),
    global_custom_stats: customStats.get('_run') ?? {},
  };
  return dumpJson(printable(toValue(report)), { indent: 4, sortKeys: true });
}

/** The document of Ansible's JSON callback, printed when the run ends. */
export function jsonRenderer(): Renderer {
  const plays: PlayEntry[] = [];
  const tasks = new Map<string, { entry: TaskEntry; play: PlayEntry; info: TaskInfo }>();
  return (event) => {
    const current = plays.at(-1);
    if (event.kind === 'play') plays.push({ play: heading(event.name, event.time, event.at), tasks: [] });
    if (event.kind === 'task' && current) {
      const entry = { task: heading(event.task.name, event.time, event.task.at), hosts: new Map() };
      if (!event.task.optional) current.tasks.push(entry);
      tasks.set(event.task.id, { entry, play: current, info: event.task });
    }
    const task = event.kind === 'result' ? tasks.get(event.task) : undefined;
    if (event.kind === 'result' && task) {
      if (task.info.optional && task.entry.hosts.size === 0) task.play.tasks.push(task.entry);
      task.entry.hosts.set(event.host, hostResult(event, task.info.action));
      for (const { duration } of [task.entry.task, task.play.play]) duration.end = timestamp(event.time);
    }
    // Like Ansible, it prints nothing for a run that an error cut short.
    if (event.kind === 'end' && !event.end.error) print(document(plays, event));
  };
}
