import { ModuleFailure } from '../../host/failure.ts';
import { PieceList } from '../../utilities/pieces.ts';
import { compilePattern } from '../../values/regex.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { type Edited, editFile, editOptions, withTextAndPermissionDiff, withUnixNewlines } from './support/edit.ts';
import { firstLine, type Line, type LineTest, lastLine, lineAt, missingNewline } from './support/lines.ts';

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

function matcher(regexp: string): LineTest {
  const pattern = compilePattern(regexp);
  return (line) => pattern.search(line) !== undefined;
}

function searchTest({ regexp, search_string: text }: Arguments): LineTest | undefined {
  if (regexp !== undefined) return matcher(regexp);
  return text === undefined ? undefined : (line) => line.includes(text);
}

const isExactly = (wanted: string | undefined) => (line: string) =>
  (line.endsWith('\n') ? line.slice(0, -1) : line) === wanted;

function anchorTest({ insertafter, insertbefore }: Arguments): LineTest | undefined {
  if (insertafter) return insertafter === 'BOF' || insertafter === 'EOF' ? undefined : matcher(insertafter);
  return !insertbefore || insertbefore === 'BOF' ? undefined : matcher(insertbefore);
}

function addLine(args: Arguments, text: string, line: string, anchor: Line | undefined): Edited {
  const insert = (at: number) => ({ text: [text.slice(0, at), `${line}\n`, text.slice(at)], msg: 'line added' });
  if (args.insertbefore === 'BOF' || args.insertafter === 'BOF') return insert(0);
  if (anchor && !args.insertafter) return insert(anchor.start);
  const following = anchor && lineAt(text, anchor.end);
  if (following) return isExactly(line)(following.text) ? {} : insert(following.start);
  return { text: [text, missingNewline(text), `${line}\n`], msg: 'line added' };
}

function ensureLine(args: Arguments, text: string): Edited {
  const { line = '', regexp } = args;
  const find = (test: LineTest | undefined) => test && (args.firstmatch ? firstLine : lastLine)(text, test);
  const isLine = isExactly(line);
  const isAnchor = anchorTest(args);
  const matched = find(searchTest(args));
  const anchor = matched ? undefined : find(isAnchor && ((candidate) => !isLine(candidate) && isAnchor(candidate)));
  // With firstmatch, Ansible stops looking for the line itself at the first anchor.
  const searched = args.firstmatch && anchor ? text.slice(0, anchor.start) : text;
  const old = matched ?? lastLine(searched, isLine);
  if (!old) return args.backrefs ? {} : addLine(args, text, line, anchor);

  const match = args.backrefs && regexp !== undefined ? compilePattern(regexp).search(old.text) : undefined;
  const expanded = match ? match.expand(line) : line;
  const replacement = expanded.endsWith('\n') ? expanded : `${expanded}\n`;
  if (replacement === old.text) return {};
  return { text: [text.slice(0, old.start), replacement, text.slice(old.end)], msg: 'line replaced' };
}

function removeLines(args: Arguments, text: string): Edited & { found: number } {
  const isUnwanted = searchTest(args) ?? isExactly(args.line);
  const kept = new PieceList();
  let [found, position] = [0, 0];
  for (let line = firstLine(text, isUnwanted); line; line = firstLine(text, isUnwanted, position)) {
    kept.add(text.slice(position, line.start));
    position = line.end;
    found++;
  }
  kept.add(text.slice(position));
  return found === 0 ? { found } : { found, text: kept.finish(), msg: `${found} line(s) removed` };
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
  writesFile: true,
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
