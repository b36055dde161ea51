import { randomBytes } from 'node:crypto';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Reply } from '../api.ts';
import type { LockOrder, LockOwner, LockState } from '../journal/link.ts';
import { runsWithMarks } from '../lock/marks.ts';
import { lineWord } from './frames.ts';

// Calls of the functions in `host/lock.sh`. The tags of runs and holders need no quotes.

/** A run that waits looks again well within this time. */
const waitMarkSeconds = 5;
const cannotMark = 2;

const newMark = ({ run, holder }: LockOrder): string => `${run} ${holder} ${randomBytes(6).toString('hex')}`;

export function lockCall(order: LockOrder): string {
  const { seconds, renewsBoot } = order;
  return `_d_lock ${newMark(order)} ${seconds} ${lineWord(renewsBoot ?? '-')}`;
}

/** A request of its own, which `lockState` reads the answer of. */
export function lockRequest(order: LockOrder): string {
  const { awaitsBoot, waits } = order;
  const sameBoot = awaitsBoot === undefined ? '' : `[ "$_d_boot" = ${lineWord(awaitsBoot)} ] && `;
  const markWait = waits ? `[ $1 = 0 ] || _d_mark ${newMark(order)} wait ${waitMarkSeconds}; ` : '';
  const reply = '_d_end "done $1" "$_d_boot$_d_nl$_d_rivals"';
  return `_d_marks; ${sameBoot}${lockCall(order)}; set -- $?; ${markWait}${reply}`;
}

export function lockState({ rc, stdout }: Reply): LockState {
  if (rc === cannotMark) {
    throw new DroverError("Cannot make the host's lock in /run/lock, /dev/shm or /tmp.", {
      remedy: 'Free some space in the first of these that has the mode 1777, or run with --no-lock.',
    });
  }
  const [bootId = '', marks = ''] = decodeText(stdout).split('\n');
  return { isHeld: rc === 0, bootId, holders: runsWithMarks(marks, 'hold'), waiters: runsWithMarks(marks, 'wait') };
}

/** A pattern, for after `_d_marks`. */
export const marksOf = ({ run = '*', holder = '*' }: LockOwner): string => `$_d_k,*,${run},${holder},*`;
