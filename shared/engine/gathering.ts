import type { Settings } from '../config/settings.ts';
import { settle } from '../utilities/suspend.ts';
import type { TaskOutcome, TaskPlace } from './api.ts';
import { emptyDict } from './written.ts';

/** Of fact gathering that was not needed. */
export const silentOutcome: TaskOutcome = { status: 'skipped', changed: false, result: emptyDict, silent: true };

export const hasFactsAlready = async ({ view, host }: TaskPlace, { gathering }: Settings): Promise<boolean> =>
  gathering === 'smart' && (await settle(() => view.hostState(host).facts.has('module_setup')));
