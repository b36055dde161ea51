import type { Settings } from '../../shared/config/settings.ts';
import type { ShownResult, Status } from '../../shared/engine/api.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import { dumpYaml } from '../../shared/formats/yaml-dump.ts';
import { fieldsShown, printable, without } from '../../shared/run/shown/fields.ts';
import { pyStr } from '../../shared/values/text.ts';
import { type Dict, isDict, isList } from '../../shared/values/value.ts';
import { type Colour, warn } from './terminal.ts';

export const statusColours: Readonly<Record<Status, Colour>> = {
  ok: 'green',
  changed: 'yellow',
  skipped: 'cyan',
  failed: 'red',
  unreachable: 'brightRed',
};

export type ResultStyle = Pick<Settings, 'verbosity' | 'callbackResultFormat'>;

function resultAsYaml(fields: Dict): string {
  for (const stream of ['stdout', 'stderr'])
    if (fields.has(stream) && fields.has(`${stream}_lines`)) fields.set(`${stream}_lines`, '<omitted>');
  const text = dumpYaml(fields, { indent: 4, width: -1, flowStyle: false, literalLines: true });
  return `\n${text.replace(/\n(\.\.\.\n)?$/, '').replace(/^(?=.)/gm, '    ')}`;
}

/** The fields that Ansible prints after `=>`. */
export function dumpResult(
  { result, verbose }: ShownResult,
  action: string,
  { verbosity, callbackResultFormat }: ResultStyle,
  indent?: number,
): string {
  const fields = printable(fieldsShown(result, action, verbosity), (key) => !key.startsWith('_ansible_'));
  if (callbackResultFormat === 'yaml' && indent !== 0 && isDict(fields)) return resultAsYaml(fields);
  return dumpJson(fields, {
    indent: indent ?? (verbose || verbosity > 2 ? 4 : undefined),
    sortKeys: true,
    ensureAscii: false,
  });
}

export function warningsOf({ result }: ShownResult): string[] {
  const warnings = result.get('warnings');
  return isList(warnings) ? warnings.map((warning) => pyStr(warning)) : [];
}

export const showWarnings = (shown: ShownResult): void => warningsOf(shown).forEach(warn);

/** Without a command's clock readings, which no two hosts share. */
export const timeless = <T extends ShownResult>(shown: T): T =>
  shown.result.has('cmd') ? { ...shown, result: without(shown.result, ['start', 'end', 'delta']) } : shown;
