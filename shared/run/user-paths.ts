import type { Position } from '../utilities/diagnostic.ts';
import type { RunEvent, Workspace } from './api.ts';

/** The event with the user's own paths in what Drover itself says. What modules return stays as it is. */
export function withUserPaths(event: RunEvent, { userPaths }: Pick<Workspace, 'userPaths'>): RunEvent {
  const atHome = (at: Position | undefined) => at && { ...at, file: userPaths(at.file) };
  switch (event.kind) {
    case 'play':
      return { ...event, at: atHome(event.at) };
    case 'task':
      return { ...event, task: { ...event.task, at: atHome(event.task.at) } };
    case 'included':
      return { ...event, target: userPaths(event.target) };
    case 'warning':
      return { ...event, message: userPaths(event.message) };
    default:
      return event;
  }
}
