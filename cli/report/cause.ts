import { unknownFailure } from '../../shared/engine/result.ts';
import { itemsOf, textField, withoutHost } from '../../shared/run/shown/fields.ts';
import { groupBy } from '../../shared/utilities/groups.ts';
import type { Dict } from '../../shared/values/value.ts';
import { counted } from '../output/format.ts';

const maxCauseLines = 12;
const maxCause = 2000;
const maxLabel = 80;
const mostNamedItems = 100;
const warningLine = /\b(warn(ing)?s?|deprecat\w+|notice)\b|^W: |\wWarning\b/i;

/** Keeps both ends: a command says what it does at the start, and why it failed at the end. */
export function clipped(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length / 2)}\n... (${text.length - length} characters left out)\n${text.slice(-length / 2)}`;
}

export const hasFailed = (item: Dict): boolean => item.get('failed') === true || item.get('unreachable') === true;

const lastLines = (text: string): string[] => (text === '' ? [] : text.split('\n').slice(-maxCauseLines));

function headOf(result: Dict, message: string): string {
  if (result.has('assertion')) return `${message}: ${textField(result, 'assertion')}`;
  if (message && message !== unknownFailure) return message;
  if (result.get('failed_when_result') === true) return 'failed_when is true';
  return result.has('attempts') ? 'until is still false' : 'The task failed';
}

function ownCause(result: Dict): string {
  const message = textField(result, result.has('censored') ? 'censored' : 'msg');
  const rc = textField(result, 'rc');
  const head = headOf(result, message);
  const errors = (textField(result, 'stderr') || textField(result, 'module_stderr')).trim();
  // A warning may go on in indented lines.
  const onlyWarns = errors.split('\n').every((line) => warningLine.test(line) || /^(\s|$)/.test(line));
  const outputs = [errors, onlyWarns ? textField(result, 'stdout').trim() : ''];
  const tails = outputs.filter((output) => !message.includes(output)).flatMap(lastLines);
  return clipped([rc && rc !== '0' ? `${head} (rc ${rc})` : head, ...tails].join('\n'), maxCause);
}

function withItems(cause: string, items: readonly { label: string }[]): string {
  // A resource's message names it already.
  const names = items.map(({ label }) => label).filter((label) => label && !cause.startsWith(label));
  const more = names.length > mostNamedItems ? ` and ${names.length - mostNamedItems} more` : '';
  return names.length === 0 ? cause : `(item=${names.slice(0, mostNamedItems).join(', ')}${more}) ${cause}`;
}

function itemsCause(items: readonly Dict[], labels: readonly string[]): string {
  const named = items.map((item, index) => {
    const label = labels.length === items.length ? labels[index] : textField(item, textField(item, 'ansible_loop_var'));
    return { cause: ownCause(item), label: item.has('censored') ? '' : (label ?? '').slice(0, maxLabel) };
  });
  const causes = [...groupBy(named, ({ cause }) => cause).values()];
  const shown = causes.slice(0, maxCauseLines).map((alike) => withItems(alike[0].cause, alike));
  const rest = causes.slice(maxCauseLines);
  if (rest.length > 0) shown.push(withItems(`... and ${counted(rest.length, 'more cause')}`, rest.flat()));
  return shown.join('\n');
}

/** Why a task failed, in a few lines. `labels` are those of its failed items. */
export function causeOf(result: Dict, labels: readonly string[]): string {
  const failedItems = itemsOf(result).filter(hasFailed);
  return failedItems.length > 0 ? itemsCause(failedItems, labels) : ownCause(result);
}

/** Without the host's name and any address, so that one fault on many hosts reads the same. */
export const generalCause = (cause: string, host: string): string =>
  withoutHost(cause, host)
    .replace(/\b\d{1,3}(\.\d{1,3}){3}\b/g, '<address>')
    .replace(/SHA256:[\w+/]{43}/g, '<key>');
