import type { Settings } from '../../config/settings.ts';
import type { Reply } from '../../transport/api.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { dateTimeText, fromTimestamp, TimeDelta, timeDeltaText } from '../../values/datetime.ts';
import type { PlainObject } from '../../values/plain.ts';
import { exitFields, outputFields, requireUtf8, takeNote } from '../output.ts';

/** What it takes to read a command's reply. A job keeps it on the host as JSON. */
export interface CommandRecord {
  readonly cmd: string | readonly string[];
  /** The program and its arguments as one quoted line, for a command that could not start. */
  readonly line: string;
  readonly stripEmptyEnds: boolean;
  readonly checkMode: boolean;
  readonly guarded: boolean;
}

/** Milliseconds since 1970. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const notRun = { start: null, end: null, delta: null, ...outputFields('', '') };
const errorNumbers: Record<string, number> = { missing: 2, formatless: 8, forbidden: 13 };

function timeFields({ start, end }: Span): PlainObject {
  // Python leaves out a fraction of zero, which would break the usual `to_datetime('... %S.%f')` once in a thousand.
  const withFraction = (text: string) => (text.includes('.') ? text : `${text}.000000`);
  const stamp = (time: number) => withFraction(dateTimeText(fromTimestamp(time, false)));
  const delta = new TimeDelta(BigInt(Math.max(0, Math.round((end - start) * 1000))));
  return { start: stamp(start), end: stamp(end), delta: withFraction(timeDeltaText(delta)) };
}

function withoutLineEnds(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n' || text[end - 1] === '\r') end--;
  return text.slice(0, end);
}

export function commandResult(record: CommandRecord, reply: Reply, span: Span, settings: Settings): PlainObject {
  const { cmd, checkMode, guarded } = record;
  const { note, detail, rc, stdout, stderr } = takeNote(reply);
  if (note === 'chdir') {
    return { ...notRun, cmd, rc: null, failed: true, msg: 'Unable to change directory before execution.' };
  }
  if (note === 'creates' || note === 'removes') {
    const state = note === 'creates' ? 'exists' : 'does not exist';
    const msg = `${checkMode ? 'Would' : 'Did'} not run command since '${detail}' ${state}`;
    return { ...notRun, cmd, rc: 0, msg, ...outputFields(`skipped, since ${detail} ${state}`, '') };
  }
  if (note === 'unstarted') {
    const msg = 'Error executing command.';
    return { cmd: record.line, rc: errorNumbers[detail], failed: true, msg, ...outputFields('', '') };
  }
  if (checkMode) {
    const msg = 'Command would have run if not in check mode';
    return { ...notRun, cmd, rc: 0, msg, changed: guarded, skipped: guarded ? undefined : true };
  }
  const text = (bytes: Buffer) => {
    const whole = requireUtf8(decodeText(bytes), settings);
    return record.stripEmptyEnds ? withoutLineEnds(whole) : whole;
  };
  return {
    changed: true,
    cmd,
    msg: '',
    ...timeFields(span),
    ...outputFields(text(stdout), text(stderr)),
    ...exitFields(note === 'signal' ? 128 - Number(detail) : rc),
  };
}
