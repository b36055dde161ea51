import { resolve } from 'node:path';
import type { Dict } from '../values/value.ts';
import type { ModuleContext } from './api.ts';

/** On a stack only the project folder lasts. This refuses any other place, and points the user's own path at its copy. */
export function placeControllerWrite(args: Dict, { target, files }: ModuleContext): void {
  if (!target.isLocal) return;
  const name = args.get('dest') ? 'dest' : 'path';
  const path = args.get(name);
  if (typeof path !== 'string' || path === '') return;
  const kept = files.forWriting(path);
  const isCopy = path.startsWith('/') && kept !== resolve(path) && kept.endsWith(resolve(path));
  if (isCopy) args.set(name, path.endsWith('/') ? `${kept}/` : kept);
}
