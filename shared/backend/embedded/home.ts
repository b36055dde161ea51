import { homedir } from 'node:os';
import { join } from 'node:path';
import type { BackendChoice } from '../backend.ts';

export const embeddedHome = (env: BackendChoice['env']): string =>
  env.DROVER_HOME || join(env.XDG_STATE_HOME || join(env.HOME || homedir(), '.local/state'), 'drover');
