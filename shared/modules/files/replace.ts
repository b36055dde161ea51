import { ModuleFailure } from '../../host/failure.ts';
import { amountTo, concatenated } from '../../utilities/pieces.ts';
import { compilePattern } from '../../values/regex.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { attempt, type Edited, editFile, editOptions, wholeText, withUnixNewlines } from './support/edit.ts';

const options = {
  ...editOptions,
  regexp: { required: true },
  replace: { default: '' },
  after: {},
  before: {},
} as const;

type Arguments = ArgumentsOf<typeof options>;

function sectionPattern({ after = '', before = '' }: Arguments, probe = ''): string {
  return `${after}${probe}(?P<subsection>${after && before ? '.*?' : '.*'})${before}`;
}

/** Where the text between `after` and `before` starts and ends. */
function findSection(args: Arguments, text: string): readonly [number, number] | undefined {
  if (!args.after && !args.before) return [0, text.length];
  // The length of the rest tells where the section starts.
  const pattern = compilePattern(sectionPattern(args, '(?=(?P<rest_of_file>.*))'), { dotAll: true });
  // Anchored, a search that must fail does not start again at every character.
  const groups = (args.after ? pattern.search(text) : pattern.match(text))?.named;
  if (!groups) return undefined;
  const [rest, section] = [groups.get('rest_of_file'), groups.get('subsection')];
  if (typeof rest !== 'string' || typeof section !== 'string') {
    throw new ModuleFailure('Put the alternatives of "after" and "before" in parentheses.');
  }
  return [text.length - rest.length, text.length - rest.length + section.length];
}

function replaceIn(args: Arguments, text: string): Edited {
  const span = findSection(args, text);
  if (!span)
    return {
      msg: `Pattern for before/after params did not match the given file: ${sectionPattern(args)}`,
      abandoned: true,
    };
  const section = text.slice(...span);
  const substitute = () => compilePattern(args.regexp, { multiline: true }).substituteInPieces(section, args.replace);
  const replaced = attempt(substitute, 'Unable to process replace due to error: ');
  if (amountTo(replaced.pieces, section)) return {};
  return {
    text: concatenated([text.slice(0, span[0])], replaced.pieces, [text.slice(span[1])]),
    msg: `${replaced.count} replacements made`,
  };
}

export const replace = defineModule({
  name: 'replace',
  writesFile: true,
  options,
  ignoresAccounts: true,
  plan: (args, { target }) =>
    editFile(
      args,
      {
        link: 'permissions stay on the link',
        edit(text) {
          if (text === undefined) throw new ModuleFailure(`Path ${args.path} does not exist !`, { rc: 257 });
          return replaceIn(args, withUnixNewlines(text));
        },
        report({ msg, before, edited: { text } }) {
          const headers = { before_header: args.path, after_header: args.path };
          const diff = () => (text === undefined ? undefined : { ...headers, before, after: wholeText(text) });
          return { result: { msg, rc: 0 }, diff };
        },
      },
      target,
    ),
});
