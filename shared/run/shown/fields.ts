import type { Settings } from '../../config/settings.ts';
import type { ShownResult, Status } from '../../engine/api.ts';
import { earlyTraitsOf, runsHostCommand } from '../../modules/early-traits.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, listOrEmpty, PyObject, sourceText, type Value } from '../../values/value.ts';

export const isLost = (status: string): boolean => status === 'failed' || status === 'unreachable';

/** A value of which every part can be written as JSON. */
export function printable(value: Value, keeps: (key: string) => boolean = () => true): Value {
  if (isList(value)) return value.map((item) => printable(item, keeps));
  if (value instanceof Uint8Array) return decodeText(value);
  if (value instanceof PyObject)
    return sourceText(value) ?? (value.typeName === 'EncryptedString' ? '<vaulted>' : pyStr(value));
  if (!isDict(value)) return value;
  const entries = [...value].map(
    ([key, entry]) =>
      [sourceText(key) ?? (key === null || typeof key === 'boolean' ? String(key) : pyStr(key)), entry] as const,
  );
  return new Map(entries.filter(([key]) => keeps(key)).map(([key, entry]) => [key, printable(entry, keeps)]));
}

export function without(result: Dict, names: readonly string[]): Dict {
  const rest: Dict = new Map();
  for (const [name, value] of result) if (!names.includes(name as string)) rest.set(name, value);
  return rest;
}

export const itemsOf = (result: Dict): Dict[] => listOrEmpty(result.get('results')).filter(isDict);

/** Whether the settings keep a result of this status out of the default output. */
export const isHidden = (status: Status, settings: Settings): boolean =>
  (status === 'ok' && !settings.displayOkHosts) || (status === 'skipped' && !settings.displaySkippedHosts);

/** Whether the default output prints a result's fields after its caption. */
export const showsFields = ({ status, verbose }: ShownResult, verbosity: number): boolean =>
  isLost(status) || verbosity > 0 || (verbose === true && status !== 'skipped');

const neverShown = ['failed', 'skipped', 'exception', 'warnings', 'deprecations'];
const hiddenUnlessVeryVerbose = [...neverShown, 'invocation', 'diff'];
const hiddenByDebug = ['changed', 'skip_reason', 'invocation', 'ansible_facts'];

/** What Ansible prints of a result, when it prints one. */
export function fieldsShown(result: Dict, action: string, verbosity: number): Dict {
  const { isMessage } = earlyTraitsOf(action);
  if (isMessage && result.has('msg')) return new Map<Value, Value>().set('msg', result.get('msg') ?? null);
  const shown = without(result, verbosity < 3 ? hiddenUnlessVeryVerbose : neverShown);
  return isMessage ? without(shown, hiddenByDebug) : shown;
}

/** With `<host>` for the host's own name, so that what many hosts say of themselves reads the same. */
export function withoutHost(text: string, host: string): string {
  const isInWord = (at: number) => /[\w-]/.test(text.charAt(at - 1) + text.charAt(at + host.length));
  return text.replaceAll(host, (_, at: number) => (isInWord(at) ? host : '<host>'));
}

export const textField = (result: Dict, name: string): string => pyStr(printable(result.get(name) ?? ''));

/** The ad hoc output shows only what such a task printed. */
export const isPlainCommand = (action: string, result: Dict): boolean =>
  runsHostCommand(action) && !result.has('ansible_job_id');
