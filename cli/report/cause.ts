import { textField } from '../../shared/run/shown/fields.ts';
import { type Dict, isDict, isList } from '../../shared/values/value.ts';
import { withoutHost } from '../output/host-range.ts';

const maxCauseLines = 12;

export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}... (${text.length - length} more characters)` : text;

export function itemsOf(result: Dict): Dict[] {
  const items = result.get('results');
  return isList(items) ? items.filter(isDict) : [];
}

/** Why a task failed, in a few lines. A command says so in its last ones. */
export function causeOf(result: Dict): string {
  const failedItems = itemsOf(result).filter((item) => item.get('failed') === true || item.get('unreachable') === true);
  if (failedItems.length > 0) return [...new Set(failedItems.map(causeOf))].slice(0, maxCauseLines).join('\n');
  const message = textField(result, result.has('censored') ? 'censored' : 'msg');
  const rc = textField(result, 'rc');
  const output = (
    textField(result, 'stderr') ||
    textField(result, 'module_stderr') ||
    textField(result, 'stdout')
  ).trim();
  const head = message || (result.get('failed_when_result') === true ? 'failed_when is true' : 'The task failed');
  const tail = message.includes(output) ? [] : output.split('\n').slice(-maxCauseLines);
  return clipped([rc && rc !== '0' ? `${head} (rc ${rc})` : head, ...tail].join('\n'), 2000);
}

/** Without the host's name and any address, so that one fault on many hosts reads the same. */
export const generalCause = (cause: string, host: string): string =>
  withoutHost(cause, host)
    .replace(/\b\d{1,3}(\.\d{1,3}){3}\b/g, '<address>')
    .replace(/SHA256:[\w+/]{43}/g, '<key>');
