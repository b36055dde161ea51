import { DroverError, type Position } from '../../utilities/diagnostic.ts';
import { escapePattern } from '../../values/regex.ts';

interface Heredoc {
  /** Without its margin, and with escapes and interpolations still in place. */
  readonly body: string;
  readonly syntax: string | undefined;
  readonly escapes: string;
  readonly interpolates: boolean;
  /** The offset after the line of the end tag. */
  readonly end: number;
}

const headerForm = /^@\(([^:/]+)(?::\s*([a-z][\w+]*)\s*)?(?:\/([trnsuL$]*)\s*)?\)$/;

/** Finds the text that `header`, such as `@("END"/L)`, announces at `start`. */
export function readHeredoc(header: string, text: string, start: number, at: Position): Heredoc {
  const [, written, syntax, letters] = headerForm.exec(header) ?? [];
  if (written === undefined) {
    const remedy = 'Write it as @(END), @("END") or @("END":syntax/escapes), with escapes among t r n s u L $.';
    throw new DroverError(`Syntax error in the heredoc tag ${header}`, { at, remedy });
  }
  const quoted = /^"(.*)"$/.exec(written.trim())?.[1];
  const tag = (quoted ?? written).trim();
  const endLine = new RegExp(`^([ \\t]*)(\\|[ \\t]*)?(-[ \\t]*)?${escapePattern(tag)}[ \\t]*\\r?(?:\\n|$)`, 'gm');
  endLine.lastIndex = start;
  const match = endLine.exec(text);
  if (!match) throw new DroverError('Heredoc without end-tagged line', { at, remedy: `End it with a line "${tag}".` });
  const [, margin = '', hasMargin, trimsLastBreak] = match;
  let body = text.slice(start, match.index);
  if (hasMargin && margin) body = body.replace(new RegExp(`(?<![^\\n])${margin}`, 'g'), '');
  if (trimsLastBreak) body = body.replace(/\r?\n$/, '');
  const escapes = letters === undefined ? '' : `\\${letters || 'trnsuL$'}`;
  return { body, syntax, escapes, interpolates: quoted !== undefined, end: endLine.lastIndex };
}
