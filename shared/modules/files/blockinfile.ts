import { ModuleFailure } from '../../host/failure.ts';
import { compilePattern } from '../../values/regex.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { type Edited, editFile, editOptions, linesIn, withTextAndPermissionDiff } from './support/edit.ts';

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

const ended = (text: string) => (text.endsWith('\n') ? text : `${text}\n`);

/** The number of lines that go before a new block. */
function insertionPoint({ insertafter, insertbefore }: Arguments, lines: readonly string[]): number {
  if (insertbefore === 'BOF') return 0;
  const anchor = insertafter === 'EOF' ? undefined : (insertafter ?? insertbefore);
  if (anchor === undefined) return lines.length;
  const pattern = compilePattern(anchor);
  const after = insertafter === undefined ? 0 : 1;
  if (!/^\(\?[a-z]*m[a-z]*\)/.test(anchor)) {
    const index = lines.findLastIndex((line) => pattern.search(line));
    return index < 0 ? lines.length : index + after;
  }
  const text = lines.join('');
  const match = pattern.search(text);
  if (!match) return lines.length;
  return Math.min(text.slice(0, after ? match.end : match.start).split('\n').length - 1 + after, lines.length);
}

function editBlock(args: Arguments, text: string | undefined): Edited {
  const lines = linesIn(text ?? '');
  const [begin = '', end = ''] = [args.marker_begin, args.marker_end].map(
    (mark) => `${args.marker.split('{mark}').join(mark)}\n`,
  );
  const marked = [lines.lastIndexOf(begin), lines.lastIndexOf(end)];
  const isThere = !marked.includes(-1);
  const start = isThere ? Math.min(...marked) : insertionPoint(args, lines);
  const rest = lines.slice(isThere ? Math.max(...marked) + 1 : start);

  const isPresent = args.state === 'present';
  const block = isPresent && args.block !== '' ? begin + ended(args.block) + end : '';
  const gap = (wanted: boolean, neighbour: string | undefined) =>
    wanted && isPresent && neighbour !== undefined && neighbour !== '\n' ? '\n' : '';
  const head = start > 0 ? ended(lines.slice(0, start).join('')) : '';
  const result =
    head + gap(args.prepend_newline, lines[start - 1]) + block + gap(args.append_newline, rest[0]) + rest.join('');
  if (result === text) return {};
  return { text: result, msg: text === undefined ? 'File created' : block === '' ? 'Block removed' : 'Block inserted' };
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
  options,
  mutuallyExclusive: [['insertbefore', 'insertafter']],
  ignoresAccounts: true,
  plan: (args, { target }) =>
    editFile(
      args,
      {
        link: 'permissions stay on the link',
        edit: (text) => edit(args, text),
        report(outcome) {
          const result = { msg: outcome.msg };
          return outcome.edited.abandoned ? { result } : withTextAndPermissionDiff(result, args.path, outcome);
        },
      },
      target,
    ),
});
