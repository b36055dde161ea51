import type { Settings } from '../config/settings.ts';
import { ModuleFailure } from '../host/failure.ts';
import type { Reply } from '../transport/api.ts';
import { type Script, sh } from '../transport/script.ts';
import { decodeText } from '../utilities/bytes.ts';
import { outputLines } from '../values/lines.ts';
import type { PlainObject } from '../values/plain.ts';

export const outputFields = (stdout: string, stderr: string): PlainObject => ({
  stdout,
  stderr,
  stdout_lines: outputLines(stdout),
  stderr_lines: outputLines(stderr),
});

export const exitFields = (rc: number): PlainObject =>
  rc === 0 ? { rc } : { rc, failed: true, msg: 'non-zero return code' };

/** `text` comes from `decodeText`, which keeps stray bytes as lone surrogates. */
export function requireUtf8(text: string, settings: Settings): string {
  if (!settings.moduleStrictUtf8Response || !/[\udc80-\udcff]/u.test(text)) return text;
  throw new ModuleFailure(
    'Task failed: Refusing to deserialize an invalid UTF8 string value: the output holds bytes that are not UTF-8. ' +
      'Set ANSIBLE_MODULE_STRICT_UTF8_RESPONSE=false to accept it.',
  );
}

const noteMark = '\0drover-note:';

/** Ends a script with a word for the controller, so that it cannot be mistaken for the exit status of a command. */
export const endWithNote = (word: string, detail: Script | string = ''): Script =>
  sh`{ printf '\\0drover-note:%s:%s\\0' ${word} ${detail} >&2; exit 0; }`;

export interface NotedReply extends Reply {
  readonly note?: string;
  readonly detail: string;
}

export function takeNote(reply: Reply): NotedReply {
  const start = reply.stderr.lastIndexOf(noteMark);
  const end = start < 0 ? -1 : reply.stderr.indexOf(0, start + 1);
  if (end < 0) return { ...reply, detail: '' };
  const [note, ...detail] = decodeText(reply.stderr.subarray(start + noteMark.length, end)).split(':');
  const stderr = Buffer.concat([reply.stderr.subarray(0, start), reply.stderr.subarray(end + 1)]);
  return { ...reply, stderr, note, detail: detail.join(':') };
}
