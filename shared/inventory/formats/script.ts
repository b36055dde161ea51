import { JsonError, parseJson } from '../../formats/json.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import { sourceFileText } from '../../utilities/files.ts';
import { runProgram } from '../../utilities/program.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { addSourceHost, type Source } from './source.ts';
import { mappingIn, nameIn } from './tree.ts';

async function ask(source: Source, args: string[]): Promise<Dict> {
  const { stdout, stderr, failure } = await runProgram(source.path, args, source);
  if (failure) throw new DroverError(`The inventory script ${failure}${stderr && `: ${stderr}`}`);
  if (stderr) source.warn(`${source.path}: ${stderr}`);
  const text = sourceFileText(stdout, source.path);
  if (args[0] === '--host' && text.trim() === '') return new Map();
  try {
    return mappingIn('What an inventory script prints', parseJson(text, { file: source.path, trusted: true }));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new ParseError(
      `Line ${error.at?.line} of what the inventory script printed for ${args.join(' ')}: ${error.message}`,
    );
  }
}

function namesIn(kind: string, group: string, names: Value = []): string[] {
  if (!isList(names)) throw new ParseError(`The ${kind} names of the group "${group}" must be a list`);
  return names.map((name) => nameIn(kind, name));
}

/** A bare list is a group's hosts, and a bare mapping is the variables of a host of that name. */
function groupBody(name: string, body: Value): Dict {
  if (!isDict(body)) return new Map([['hosts', body]]);
  if (['hosts', 'vars', 'children'].some((key) => body.has(key))) return body;
  return new Map<Value, Value>([
    ['hosts', [name]],
    ['vars', body],
  ]);
}

/** Runs an inventory script with `--list` and, unless that gives `_meta.hostvars`, with `--host` for each host. */
export async function readScript(source: Source): Promise<void> {
  const { graph } = source;
  const listing = await ask(source, ['--list']);
  const hosts = new Set<string>();
  for (const [key, value] of listing) {
    if (key === '_meta') continue;
    const name = nameIn('group', key);
    const group = graph.addGroup(name);
    const body = groupBody(name, value);
    for (const host of namesIn('host', name, body.get('hosts'))) {
      hosts.add(host);
      graph.addMember(group, addSourceHost(source, host));
    }
    graph.setComputed(group, mappingIn(`"vars" of the group "${name}"`, body.get('vars')));
    for (const child of namesIn('group', name, body.get('children'))) graph.addChild(group, graph.addGroup(child));
  }
  const listed = mappingIn('"_meta"', listing.get('_meta')).get('hostvars');
  for (const host of hosts) {
    const variables =
      listed === undefined ? await ask(source, ['--host', host]) : mappingIn('"hostvars"', listed).get(host);
    graph.setComputed(graph.addHost(host), mappingIn(`The variables of "${host}"`, variables));
  }
}
