import { ModuleFailure } from '../../host/failure.ts';
import { amountTo } from '../../utilities/pieces.ts';
import { compilePattern } from '../../values/regex.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { type Edited, editFile, editOptions, withTextAndPermissionDiff } from './support/edit.ts';
import { lastLine, lineAt, missingNewline } from './support/lines.ts';

const options = {
  ...editOptions,
  state: { default: 'present', choices: ['absent', 'present'] },
  marker: { default: '# {mark} ANSIBLE MANAGED BLOCK' },
  marker_begin: { default: 'BEGIN' },
  marker_end: { default: 'END' },
  block: { default: '', aliases: ['content'] },
  insertafter: {},
  insertbefore: {},
  create: { type: 'bool', default: false },
  append_newline: { type: 'bool', default: false },
  prepend_newline: { type: 'bool', default: false },
} as const;

type Arguments = ArgumentsOf<typeof options>;

/** Where a new block goes. */
function insertionPoint({ insertafter, insertbefore }: Arguments, text: string): number {
  if (insertbefore === 'BOF') return 0;
  const anchor = insertafter === 'EOF' ? undefined : (insertafter ?? insertbefore);
  if (anchor === undefined) return text.length;
  const pattern = compilePattern(anchor);
  const side = insertafter === undefined ? 'start' : 'end';
  const isMultiline = /^\(\?[a-z]*m[a-z]*\)/.test(anchor);
  if (!isMultiline) return lastLine(text, (line) => pattern.search(line) !== undefined)?.[side] ?? text.length;
  const match = pattern.search(text);
  // With the newline, a match at the very end of an unfinished line is still on that line.
  const line = match && lineAt(text + missingNewline(text), match[side]);
  return Math.min(line?.[side] ?? text.length, text.length);
}

function editBlock(args: Arguments, given: string | undefined): Edited {
  const text = given ?? '';
  const [begin = '', end = ''] = [args.marker_begin, args.marker_end].map(
    (mark) => `${args.marker.split('{mark}').join(mark)}\n`,
  );
  const [opening, closing] = [begin, end].map((marker) => lastLine(text, (line) => line === marker));
  const isThere = opening && closing;
  const start = isThere ? Math.min(opening.start, closing.start) : insertionPoint(args, text);
  const stop = isThere ? Math.max(opening.end, closing.end) : start;

  const isPresent = args.state === 'present';
  const block = isPresent && args.block !== '' ? begin + args.block + missingNewline(args.block) + end : '';
  const gap = (wanted: boolean, neighbourPlace: number) =>
    wanted && isPresent && (lineAt(text, neighbourPlace)?.text ?? '\n') !== '\n' ? '\n' : '';
  const head = text.slice(0, start);
  const inserted = missingNewline(head) + gap(args.prepend_newline, start - 1) + block + gap(args.append_newline, stop);
  const result = [head, inserted, text.slice(stop)];
  if (given === undefined) return { text: result, msg: 'File created' };
  return amountTo(result, text) ? {} : { text: result, msg: block === '' ? 'Block removed' : 'Block inserted' };
}

function edit(args: Arguments, text: string | undefined): Edited {
  if (text === undefined) {
    if (!args.create) throw new ModuleFailure(`Path ${args.path} does not exist !`, { rc: 257 });
    if (args.state === 'absent') return { msg: `File ${args.path} not present`, abandoned: true };
  }
  return editBlock(args, text);
}

export const blockinfile = defineModule({
  name: 'blockinfile',
  writesFile: true,
  options,
  mutuallyExclusive: [['insertbefore', 'insertafter']],
  ignoresAccounts: true,
  plan: (args, { target }) =>
    editFile(
      args,
      {
        link: 'permissions stay on the link',
        alwaysMakesFolders: args.create,
        edit: (text) => edit(args, text),
        report(outcome) {
          const result = { msg: outcome.msg };
          return outcome.edited.abandoned ? { result } : withTextAndPermissionDiff(result, args.path, outcome);
        },
      },
      target,
    ),
});
