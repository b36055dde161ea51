import { basename, join } from 'node:path';
import { parseJson } from '../../../formats/json.ts';
import { withAdminPath } from '../../../host/commands.ts';
import { requireSuccess } from '../../../host/failure.ts';
import { printFields, splitByteFields } from '../../../host/fields.ts';
import { framed, isolated } from '../../../host/frames.ts';
import type { ModuleContext, PlanContext } from '../../../modules/api.ts';
import { makeProgramFolder } from '../../../transport/scratch.ts';
import { type Script, sh } from '../../../transport/script.ts';
import { decodeText } from '../../../utilities/bytes.ts';
import { DroverError } from '../../../utilities/diagnostic.ts';
import {
  isExecutable,
  isFile,
  isFolder,
  listFolder,
  readSourceFile,
  sourceFileText,
} from '../../../utilities/files.ts';
import { type Dict, isDict, type Value } from '../../../values/value.ts';
import { parseRubyYaml, refuseUnquoted } from '../../values/yaml.ts';
import { probedFacts, probesFor } from './common.ts';
import { puppetFacts } from './core.ts';
import { sectionScripts } from './sources.ts';

const externalFolders = ['/opt/puppetlabs/facter/facts.d', '/etc/facter/facts.d', '/etc/puppetlabs/facter/facts.d'];

const printName = printFields(sh`"$file"`, '');
/** What the names of our own scripts start with. That of a file of external facts starts with a slash. */
const [sectionMark, probeMark] = ['section ', 'probe '];

/** Only the host knows how many files there are, so they cannot have a frame each. */
const printHostsOwn = sh`for folder in ${externalFolders}; do for file in "$folder"/*; do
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

const ownScripts = (moduleFolders: readonly string[]): (readonly [name: string, script: Script])[] => [
  ...Object.entries(sectionScripts).map(([name, script]) => [sectionMark + name, script] as const),
  ...probesFor(moduleFolders).map(([name, { script }]) => [probeMark + name, isolated(script)] as const),
];

async function runModulesProgram({ target }: PlanContext, file: string): Promise<string> {
  const script = sh`${makeProgramFolder}
trap 'rm -rf "$drover_folder"' EXIT; program=$drover_folder/${basename(file)}
cat >"$program" && chmod 700 "$program" && "$program" </dev/null`;
  const reply = await target.read(script, { ownPipes: true, stdin: readSourceFile(file) });
  return decodeText(requireSuccess(reply, `The external fact ${file} failed`).stdout);
}

/** The name and text of each file in the modules' `facts.d`. A program's text is what it prints on the host. */
async function modulesOwn(context: PlanContext, moduleFolders: readonly string[]): Promise<string[]> {
  const folders = moduleFolders.map((folder) => join(folder, 'facts.d')).filter(isFolder);
  const files = folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name))).filter(isFile);
  const pieces: string[] = [];
  for (const file of files.filter((path) => !/\/\.[^/]*$|\.(bak|orig)$/.test(path))) {
    if (/\.(txt|yaml|json)$/.test(file)) pieces.push(file, sourceFileText(readSourceFile(file), file));
    else if (isExecutable(file)) pieces.push(file, await runModulesProgram(context, file));
  }
  return pieces;
}

/**
 * Reads what the setup module does not tell: the name and text of each section, probe and file of external facts, of
 * which a later one wins. Runs store the answer, with a NUL before each piece.
 */
export async function surveyHost(context: PlanContext, moduleFolders: readonly string[]): Promise<string> {
  const own = ownScripts(moduleFolders);
  const frames = framed(own.map(([, script]) => script));
  // Our scripts' complaints are dropped on the host, where sending them would cost a process.
  const survey = sh`usual_path=$PATH; ${withAdminPath}
{ ${frames.script}\n} 2>/dev/null
PATH=$usual_path; ${printHostsOwn}`;
  const reply = requireSuccess(await context.target.read(survey, { ownPipes: true }), 'Could not read external facts');
  const [stdout = Buffer.of(), ...hostsOwn] = splitByteFields(reply.stdout);
  const replies = frames.split({ ...reply, stdout });
  const answers = own.flatMap(([name], index) => [name, decodeText(replies[index]?.stdout ?? Buffer.of())]);
  const external = [...(await modulesOwn(context, moduleFolders)), ...hostsOwn.map((piece) => decodeText(piece))];
  return ['', ...answers, ...external].join('\0');
}

/** What Facter would tell, but for the modules' Ruby facts. Those come between the two. */
export interface HostFacts {
  readonly core: Dict;
  /** The probed and external facts, and the variable `puppet_facts` over both. */
  readonly others: Dict;
}

export async function hostFacts(context: ModuleContext, gathered: Dict, surveyed: string): Promise<HostFacts> {
  const [unnamed = '', ...pieces] = surveyed.split('\0');
  // Release 0.1.0 stored these two sections alone, as one piece without a name.
  const sections = new Map(Object.entries({ memory: unnamed, release: unnamed }));
  const facts = new Map<Value, Value>();
  for (let index = 0; index < pieces.length; index += 2) {
    const [source = '', text = ''] = pieces.slice(index, index + 2);
    if (source.startsWith(sectionMark)) {
      sections.set(source.slice(sectionMark.length), text);
      continue;
    }
    const isProbe = source.startsWith(probeMark);
    const found = isProbe ? probedFacts(source.slice(probeMark.length), text) : externalFacts(source, text);
    for (const [name, value] of found) facts.set(String(name).toLowerCase(), value);
  }
  const core = puppetFacts(gathered, sections).set('clientnoop', context.checkMode);
  const given = (await context.variable('puppet_facts')) ?? new Map();
  if (!isDict(given)) throw new DroverError('The variable puppet_facts must be a dictionary.');
  return { core, others: new Map([...facts, ...given]) };
}
