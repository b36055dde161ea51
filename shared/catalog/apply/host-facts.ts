import { parseJson } from '../../formats/json.ts';
import { requireSuccess } from '../../host/failure.ts';
import { dividerOf, printDivider, splitAt } from '../../host/frames.ts';
import type { PlanContext } from '../../modules/api.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { parseRubyYaml, refuseUnquoted } from '../values/yaml.ts';
import { puppetFacts } from './facts.ts';

const externalFolders = ['/opt/puppetlabs/facter/facts.d', '/etc/facter/facts.d', '/etc/puppetlabs/facter/facts.d'];

const mark = 'facts.d';
const printName = sh`${printDivider(mark)}; printf %s "$file"; ${printDivider(mark)}`;

const survey = sh`while read -r line; do printf '%s\\n' "$line"; done </proc/meminfo
for folder in ${externalFolders}; do for file in "$folder"/*; do
  [ -f "$file" ] || continue
  case $file in
    *.txt|*.yaml|*.json) ${printName}; cat "$file" || exit;;
    *.bak|*.orig) ;;
    *) [ ! -x "$file" ] || { ${printName}; "$file" || { echo "$file failed" >&2; exit 1; }; };;
  esac
done; done`;

/** Unlike Puppet, Facter takes a date as it is written. */
const keepingDates = (text: string) => (text.startsWith(':') ? refuseUnquoted(text) : text);

function externalFacts(file: string, text: string): Iterable<readonly [Value, Value]> {
  const isJson = file.endsWith('.json');
  if (isJson || file.endsWith('.yaml') || /^\s*(\{|---)/.test(text)) {
    const facts = isJson ? parseJson(text) : parseRubyYaml(text, file, keepingDates);
    if (facts === null || isDict(facts)) return facts ?? [];
    throw new DroverError(`The external facts in ${file} are not a hash.`);
  }
  return [...text.matchAll(/^([^=#\r\n]+)=(.*)$/gm)].map(([, name = '', value = '']) => [name.trim(), value] as const);
}

/**
 * Reads what the setup module does not tell: the exact memory, then the name and text of each file of external facts.
 * Runs store the answer, with a NUL between its pieces.
 */
export async function surveyHost({ target }: PlanContext): Promise<string> {
  const reply = requireSuccess(await target.read(survey, { ownPipes: true }), 'Could not read external facts');
  return splitAt(reply.stdout, dividerOf(mark))
    .map((piece) => decodeText(piece))
    .join('\0');
}

/** What Facter would tell: the gathered facts, the host's external facts, and the variable `puppet_facts` over both. */
export async function hostFacts(context: PlanContext, gathered: Dict, surveyed: string): Promise<Dict> {
  const [meminfo = '', ...external] = surveyed.split('\0');
  const facts = puppetFacts(gathered, meminfo);
  for (let index = 0; index < external.length; index += 2) {
    for (const [name, value] of externalFacts(external[index] ?? '', external[index + 1] ?? '')) {
      facts.set(String(name).toLowerCase(), value);
    }
  }
  const given = (await context.variable('puppet_facts')) ?? new Map();
  if (!isDict(given)) throw new DroverError('The variable puppet_facts must be a dictionary.');
  return new Map([...facts, ...given]);
}
