import { createHash } from 'node:crypto';
import type { Liveness, Reply } from '../transport/api.ts';
import { Script, sh } from '../transport/script.ts';
import { ModuleFailure } from './failure.ts';

// The one way to put several scripts into a request.

/** A divider holds no NUL: to send output that has one, the host must start a further process. */
export const dividerOf = (mark: string): string => `\x1e${mark}\x1f`;
/** For `printf`, which takes the mark for its `%s`. */
export const dividerFormat = '\\036%s\\037';
export const printDivider = (mark: string): Script => sh`printf ${dividerFormat} ${mark}`;

/** The pieces before, between and after the dividers. */
export function splitAt(output: Buffer, divider: string): Buffer[] {
  const pieces: Buffer[] = [];
  let start = 0;
  for (let end = output.indexOf(divider); end >= 0; end = output.indexOf(divider, start)) {
    pieces.push(output.subarray(start, end));
    start = end + divider.length;
  }
  return [...pieces, output.subarray(start)];
}

/** Keeps a script's variables, functions and `exit` from the scripts around it. */
export const isolated = (script: Script): Script => sh`(:\n${script}\n)`;

export interface Frames {
  readonly script: Script;
  /** The reply of each script that ran. One that exits with a failure is the last. */
  split(reply: Reply): Reply[];
  /** Picks what the first `count` scripts have printed so far. */
  firstOf(count: number): NonNullable<Liveness['pick']>;
}

/**
 * Runs scripts in turn in one shell, and tells their output, complaints and exit status apart. The complaints of the
 * first `pooled` scripts are not told apart, which is cheaper: they all go to the one that fails, if any does.
 */
export function framed(scripts: readonly Script[], pooled = 0): Frames {
  const endBefore = (index: number) => (index < pooled || pooled === scripts.length ? sh`marked` : sh`ended`);
  const body = Script.lines(scripts.map((script, index) => sh`{ ${script}\n}; ${endBefore(index + 1)}`));
  // The mark is a hash of the scripts, so it differs from that of frames inside them, and no file is likely to hold it.
  const mark = createHash('sha1').update(body.text).digest('base64url').slice(0, 8);
  const divider = dividerOf(mark);
  // Standard error gets dividers only once a script has written to it: any byte there costs the host a process.
  // The mark stands apart, so that the other lines are the same in every request, and a shell is sent them only once.
  const script = sh`_mark=${Script.verbatim(mark)}
_sized=; [ ! -f /proc/self/fd/2 ] || _sized=yes
marked() { printf ${`${dividerFormat}%3s`} "$_mark" $?; }
ended() { marked; [ -n "$_sized" ] && [ ! -s /proc/self/fd/2 ] || printf ${dividerFormat} "$_mark" >&2; }
${endBefore(0)}
${body}`;

  function split(reply: Reply): Reply[] {
    const [, ...pieces] = splitAt(reply.stdout, divider);
    const complaints = splitAt(reply.stderr, divider);
    // Each piece starts with the status of the script before it.
    const replies = pieces.map((piece, index) => {
      const status = pieces[index + 1]?.toString('latin1', 0, 3) ?? reply.rc;
      const stderr = complaints.at(index - pieces.length) ?? Buffer.alloc(0);
      return { rc: Number(status), stdout: piece.subarray(3), stderr };
    });
    if (replies.length === scripts.length + 1) return replies.slice(0, -1);
    if (reply.rc === 0) throw new ModuleFailure('The host gave an answer that cannot be read.');
    return replies.length > 0 ? replies : [reply];
  }

  const firstOf = (count: number) => (output: Buffer, stream: string) =>
    Buffer.concat(
      splitAt(output, divider)
        .slice(1, count + 1)
        .map((piece) => piece.subarray(stream === 'stdout' ? 3 : 0)),
    );

  return { script, split, firstOf };
}
