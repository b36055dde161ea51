import { lazyLibrary } from '../../utilities/lazy-library.ts';
import type { Compilation } from '../evaluate/scope.ts';
import type { RubySession } from './api.ts';

const sessions = lazyLibrary(async () => (await import('./session.ts')).loadSessions());

/** The first use in a process throws a `Suspension`, so that the compilation starts again once Ruby is there. */
export const rubyOf = (compilation: Compilation): RubySession => sessions()(compilation);
