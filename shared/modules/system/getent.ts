import { has, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import { linesOf } from '../../utilities/lines.ts';
import { toValue } from '../../values/plain.ts';
import { split } from '../../values/strings.ts';
import type { Dict } from '../../values/value.ts';
import { defineModule } from '../define.ts';

const colonDatabases = ['passwd', 'shadow', 'group', 'gshadow'];
const notFound = 2;
const complaints: Readonly<Record<number, string>> = {
  1: 'Missing arguments, or database unknown.',
  [notFound]: 'One or more supplied key could not be found in the database.',
  3: 'Enumeration not supported on this database.',
};

/** By first field. A key with several records has a list of them. */
function parseRecords(text: string, separator: string | undefined): Dict {
  const records = linesOf(text).map((line) => split(line, separator));
  const entries: Dict = new Map();
  for (const [key, same] of groupBy(records, ([first]) => first)) {
    const fields = same.map((record) => record.slice(1));
    entries.set(key, toValue(fields.length > 1 ? fields : fields.flat()));
  }
  return entries;
}

export const getent = defineModule({
  name: 'getent',
  options: { database: { required: true }, key: {}, service: {}, split: {}, fail_key: { type: 'bool', default: true } },
  readsAhead: false,
  onlyLooks: true,
  async plan({ database, key, service, split: separator, fail_key }, { target }) {
    if (separator === '') throw new ModuleFailure('Invalid split value. The value must be a non-empty string');
    const { program, entries } = await ask(target, {
      program: has('getent'),
      entries: sh`getent ${option('-s', service)} -- ${database} ${key ?? []}`,
    });
    requireProgram(program, 'getent');
    const facts = (records: Dict, msg?: string) => ({
      result: { ansible_facts: { [`getent_${database}`]: records }, msg },
    });
    if (entries.rc === 0) {
      return facts(parseRecords(entries.stdout, separator ?? (colonDatabases.includes(database) ? ':' : undefined)));
    }
    const msg = complaints[entries.rc] ?? 'Unexpected failure!';
    if (entries.rc === notFound && !fail_key) return facts(new Map([[key ?? 'null', null]]), msg);
    throw new ModuleFailure(msg);
  },
});
