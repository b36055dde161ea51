import { ModuleFailure } from '../../host/failure.ts';
import { compilePattern } from '../../values/regex.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import {
  type Edited,
  editFile,
  editOptions,
  linesIn,
  withTextAndPermissionDiff,
  withUnixNewlines,
} from './support/edit.ts';

const options = {
  ...editOptions,
  state: { default: 'present', choices: ['absent', 'present'] },
  regexp: { aliases: ['regex'] },
  search_string: {},
  line: { aliases: ['value'] },
  insertafter: {},
  insertbefore: {},
  backrefs: { type: 'bool', default: false },
  create: { type: 'bool', default: false },
  firstmatch: { type: 'bool', default: false },
} as const;

type Arguments = ArgumentsOf<typeof options>;
type LineTest = (line: string) => boolean;

function matcher(regexp: string): LineTest {
  const pattern = compilePattern(regexp);
  return (line) => pattern.search(line) !== undefined;
}

function searchTest({ regexp, search_string: text }: Arguments): LineTest | undefined {
  if (regexp !== undefined) return matcher(regexp);
  return text === undefined ? undefined : (line) => line.includes(text);
}

const isExactly = (wanted: string | undefined) => (line: string) => line.replace(/\n$/, '') === wanted;

function anchorTest({ insertafter, insertbefore }: Arguments): LineTest | undefined {
  if (insertafter) return insertafter === 'BOF' || insertafter === 'EOF' ? undefined : matcher(insertafter);
  return !insertbefore || insertbefore === 'BOF' ? undefined : matcher(insertbefore);
}

function addLine(args: Arguments, lines: readonly string[], line: string, anchor: number): Edited {
  const insert = (at: number) => ({ text: lines.toSpliced(at, 0, `${line}\n`).join(''), msg: 'line added' });
  if (args.insertbefore === 'BOF' || args.insertafter === 'BOF') return insert(0);
  if (anchor >= 0 && !args.insertafter) return insert(anchor);
  if (anchor >= 0 && anchor < lines.length - 1)
    return isExactly(line)(lines[anchor + 1] ?? '') ? {} : insert(anchor + 1);
  const text = lines.join('');
  return { text: `${text}${text === '' || text.endsWith('\n') ? '' : '\n'}${line}\n`, msg: 'line added' };
}

function ensureLine(args: Arguments, text: string): Edited {
  const { line = '', regexp } = args;
  const lines = linesIn(text);
  const find = (test: LineTest | undefined) =>
    test ? lines[args.firstmatch ? 'findIndex' : 'findLastIndex'](test) : -1;
  const isLine = isExactly(line);
  const isAnchor = anchorTest(args);
  const matched = find(searchTest(args));
  const anchor = matched >= 0 ? -1 : find(isAnchor && ((candidate) => !isLine(candidate) && isAnchor(candidate)));
  // With firstmatch, Ansible stops looking for the line itself at the first anchor.
  const searched = args.firstmatch && anchor >= 0 ? lines.slice(0, anchor) : lines;
  const index = matched >= 0 ? matched : searched.findLastIndex(isLine);
  const old = lines[index];
  if (old === undefined) return args.backrefs ? {} : addLine(args, lines, line, anchor);

  const match = args.backrefs && regexp !== undefined ? compilePattern(regexp).search(old) : undefined;
  const expanded = match ? match.expand(line) : line;
  const replacement = expanded.endsWith('\n') ? expanded : `${expanded}\n`;
  return replacement === old ? {} : { text: lines.with(index, replacement).join(''), msg: 'line replaced' };
}

function removeLines(args: Arguments, text: string): Edited & { found: number } {
  const isUnwanted = searchTest(args) ?? isExactly(args.line);
  const lines = linesIn(text);
  const kept = lines.filter((line) => !isUnwanted(line));
  const found = lines.length - kept.length;
  return found === 0 ? { found } : { found, text: kept.join(''), msg: `${found} line(s) removed` };
}

function edit(args: Arguments, text: string | undefined): Edited & { found?: number } {
  const { regexp, search_string, line } = args;
  if (args.state === 'absent') {
    if ((regexp ?? search_string ?? line) === undefined) {
      throw new ModuleFailure('one of line, search_string, or regexp is required with state=absent');
    }
    return text === undefined
      ? { msg: 'file not present', abandoned: true }
      : removeLines(args, withUnixNewlines(text));
  }
  if (args.backrefs && regexp === undefined) throw new ModuleFailure('regexp is required with backrefs=true');
  if (line === undefined) throw new ModuleFailure('line is required with state=present');
  if (text === undefined && !args.create)
    throw new ModuleFailure(`Destination ${args.path} does not exist !`, { rc: 257 });
  return ensureLine(args, withUnixNewlines(text ?? ''));
}

function emptySearchWarning({ regexp, search_string }: Arguments): string | undefined {
  const warning = (subject: string) =>
    `The ${subject} is an empty string, which will match every line in the file. This may have unintended ` +
    'consequences, such as replacing the last line in the file rather than appending.';
  if (search_string === '') return warning('search string');
  if (regexp !== '') return undefined;
  return `${warning('regular expression')} If this is desired, use '^' to match every line in the file and avoid this warning.`;
}

export const lineinfile = defineModule({
  name: 'lineinfile',
  options,
  mutuallyExclusive: [
    ['insertbefore', 'insertafter'],
    ['regexp', 'search_string'],
    ['backrefs', 'search_string'],
  ],
  ignoresAccounts: true,
  plan(args, { target }) {
    const warning = emptySearchWarning(args);
    const warnings = warning && [warning];
    return editFile(
      args,
      {
        link: 'permissions stay on the link',
        backupField: 'backup',
        edit: (text) => edit(args, text),
        report(outcome) {
          const { msg, edited } = outcome;
          if (edited.abandoned) return { result: { msg, warnings } };
          return withTextAndPermissionDiff({ msg, found: edited.found, backup: '', warnings }, args.path, outcome);
        },
      },
      target,
    );
  },
});
