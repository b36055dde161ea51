import type { Status } from '../../engine/api.ts';
import { cached } from '../../utilities/cache.ts';
import type { RunEvent, TaskInfo } from '../api.ts';

/** Which tasks some events announce, and how they ended on which hosts. It is far quicker to read than the events. */
export interface Outline {
  readonly tasks: readonly TaskInfo[];
  /** The hosts' names are one text, with a NUL between them. */
  readonly endings: readonly (readonly [task: string, status: Status, hosts: string])[];
  /** Whether a task or an item changed something. */
  readonly hasChanges: boolean;
}

export const hostsIn = (joined: string): string[] => joined.split('\0');

export function outlineOf(events: readonly RunEvent[]): Outline {
  const tasks: TaskInfo[] = [];
  const byTask = new Map<string, Map<Status, string[]>>();
  for (const event of events) {
    if (event.kind === 'task') tasks.push(event.task);
    if (event.kind !== 'result') continue;
    const byStatus = cached(byTask, event.task, () => new Map());
    cached(byStatus, event.status, () => []).push(event.host);
  }
  const endings = [...byTask].flatMap(([task, byStatus]) =>
    [...byStatus].map(([status, hosts]) => [task, status, hosts.join('\0')] as const),
  );
  const isChanged = (shown: object) => 'status' in shown && shown.status === 'changed';
  const hasChanges = events.some((event) => isChanged(event.kind === 'progress' ? event.progress : event));
  return { tasks, endings, hasChanges };
}
