import { JsonError, parseJson } from '../../formats/json.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Reply } from '../../transport/api.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { type PlainObject, toDict } from '../../values/plain.ts';
import { splitLines } from '../../values/strings.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import type { ModuleContext } from '../api.ts';
import { requireUtf8 } from '../output.ts';
import { splitName } from './names.ts';

/** The JSON object among a module's output: from the first line that opens one to the last that closes one. */
function findObject(stdout: string): Dict | undefined {
  const lines = stdout.split('\n');
  const first = lines.findIndex((line) => line.trimStart().startsWith('{'));
  const last = lines.findLastIndex((line) => line.trimEnd().endsWith('}'));
  if (first < 0 || last < first) return undefined;
  try {
    const parsed = parseJson(lines.slice(first, last + 1).join('\n'));
    return isDict(parsed) ? parsed : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

/** Since 2.19, messages travel as objects around an `event`. */
function messageOf(value: Value | undefined): string {
  if (!isDict(value)) return pyStr(value ?? '');
  return messageOf(value.get('event') ?? value.get('msg'));
}

function deprecationOf(notice: Value): Dict {
  const fields: Dict = isDict(notice) ? notice : new Map();
  const deprecator = fields.get('deprecator');
  const plugin = isDict(deprecator) ? deprecator.get('resolved_name') : undefined;
  return toDict({
    msg: messageOf(notice),
    collection_name: typeof plugin === 'string' ? splitName(plugin).collection : fields.get('collection_name'),
    version: fields.get('version') ?? undefined,
    date: fields.get('date') ?? undefined,
  });
}

function checkTexts(value: Value, context: ModuleContext): void {
  if (typeof value === 'string') requireUtf8(value, context.settings);
  else if (isList(value) || isDict(value)) for (const item of value.values()) checkTexts(item, context);
}

/** Turns what a bridged module printed into its result. */
export function moduleResult({ rc, ...streams }: Reply, context: ModuleContext): PlainObject {
  const [stdout, stderr] = [decodeText(streams.stdout), decodeText(streams.stderr)];
  const printed = findObject(stdout);
  if (!printed) {
    const msg = 'Module result deserialization failed: the module printed no JSON object. See its output.';
    throw new ModuleFailure(msg, { rc, module_stdout: stdout, module_stderr: stderr });
  }
  checkTexts(printed, context);
  if (!stdout.trimEnd().endsWith('}')) context.warn('There was trailing junk after module output.');
  const result: Record<string, Value> = Object.create(null);
  for (const [key, value] of printed) if (!pyStr(key).startsWith('_ansible_')) result[pyStr(key)] = value;

  const { warnings, deprecations, exception } = result;
  for (const notice of [warnings ?? []].flat()) context.warn(messageOf(notice));
  delete result.warnings;
  delete result.deprecations;
  if (isList(deprecations) && deprecations.length > 0) result.deprecations = deprecations.map(deprecationOf);
  if (isDict(exception)) {
    result.msg ??= `Task failed: Module failed: ${messageOf(exception)}`;
    delete result.exception;
  }
  if (typeof result.rc === 'bigint' && result.rc !== 0n) result.failed ??= true;
  if (context.settings.verbosity < 3 && !context.keepsInvocation) delete result.invocation;
  for (const stream of ['stdout', 'stderr']) {
    const text = result[stream];
    if (text !== undefined) result[`${stream}_lines`] ??= typeof text === 'string' ? splitLines(text) : [];
  }
  return result;
}
