// Finds the arguments that a task's module does not know.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import type { ModuleSearch } from '../../shared/modules/api.ts';
import type { Options } from '../../shared/modules/arguments.ts';
import { Locator } from '../../shared/modules/bridge/locate.ts';
import { splitName } from '../../shared/modules/bridge/names.ts';
import { SourceCache, Sources } from '../../shared/modules/bridge/sources.ts';
import { controllerActions } from '../../shared/playbook/actions/index.ts';
import type { TaskDescription } from '../../shared/playbook/describe.ts';
import { suggestion } from '../../shared/playbook/load/keywords.ts';
import { builtinName } from '../../shared/playbook/model.ts';
import { cached } from '../../shared/utilities/cache.ts';
import { isFile } from '../../shared/utilities/files.ts';
import { positionOf } from '../../shared/values/positions.ts';
import { Template } from '../../shared/values/value.ts';
import { everywhere, type Finding } from './finding.ts';

/** Undefined where that cannot be told. It may hold too many, but never too few. */
type Names = ReadonlySet<string> | undefined;

const namesIn = (options: Options): string[] =>
  Object.entries(options).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);

/** Documentation may omit an argument that the code takes, so every word of both counts. */
function wordsOfPython(file: string, sources: Sources): Names {
  const text = readFileSync(file, 'utf8');
  if (!/^DOCUMENTATION\b/m.test(text) || !/argument_spec|AnsibleModule\(/.test(text)) return undefined;
  const listed = /^extends_documentation_fragment:(.*(?:\n[ \t]*[-#].*)*)/m.exec(text)?.[1]?.replace(/#.*/g, '') ?? '';
  const fragments = [...(listed.match(/\w[\w.]*/g) ?? []), ...(text.includes('add_file_common_args') ? ['files'] : [])];
  const texts = fragments.map((fragment) => {
    const parts = fragment.split('.');
    const [collection, name] =
      parts.length > 2 ? [parts.slice(0, 2).join('.'), parts[2]] : ['ansible.builtin', parts[0]];
    const path = join(sources.collectionFolder(collection) ?? '', 'plugins/doc_fragments', `${name}.py`);
    return isFile(path) ? readFileSync(path, 'utf8') : undefined;
  });
  // These add arguments from code that is not read here.
  const isOpen = /\b(?!argument_spec\b)\w+_spec\(|\bsupports_extra|bypass_checks/.test(text) && fragments.length === 0;
  if (isOpen || texts.includes(undefined)) return undefined;
  const shared = text.includes('url_argument_spec')
    ? [
        'url',
        'force',
        'http_agent',
        'use_proxy',
        'validate_certs',
        'url_username',
        'url_password',
        'force_basic_auth',
        'client_cert',
        'client_key',
        'use_gssapi',
      ]
    : [];
  return new Set([...([text, ...texts].join('\n').match(/\w+/g) ?? []), ...shared]);
}

export class ArgumentChecker {
  private readonly cache: SourceCache;
  private readonly wordsByFile = new Map<string, Names>();

  constructor(options: ProgramOptions) {
    this.cache = new SourceCache(options);
  }

  private async namesOf(action: string, search: ModuleSearch, mayStandIn = true): Promise<Names> {
    const sources = new Sources(this.cache, search);
    const location = new Locator(sources).locate(action, search.collections);
    const ofFile = (file: string | undefined) =>
      file === undefined ? undefined : cached(this.wordsByFile, file, () => wordsOfPython(file, sources));
    if (location?.how === 'bridge') return ofFile(location.file);
    if (location?.how !== 'native') return undefined;
    const { declaration, traits: { standsFor, needsController } = {} } = await location.load();
    if (declaration) return new Set([...namesIn(declaration.options), ...(declaration.bridged ?? [])]);
    // Where the bridge can run it, Ansible's module of the same name may take the task.
    const others = standsFor && (needsController ? standsFor : [...standsFor, location.name]);
    if (!others || !mayStandIn)
      return others && ofFile(sources.collectionPlugin('ansible.builtin', 'modules', splitName(location.name).name));
    const all = await Promise.all(others.map((other) => this.namesOf(other, search, false)));
    return all.includes(undefined) ? undefined : new Set(['use', ...all.flatMap((names) => [...(names ?? [])])]);
  }

  async check({ kind, action, args, search, at }: TaskDescription): Promise<Finding[]> {
    const options = kind === 'controller' ? controllerActions.get(builtinName(action))?.options : undefined;
    const known = kind === 'module' ? await this.namesOf(action, search) : options && new Set(namesIn(options));
    if (!known) return [];
    // An argument that comes to `omit` is not passed.
    const given = [...args].filter(([, value]) => !(value instanceof Template && /\bomit\b/.test(value.source)));
    const strays = given
      .map(([name]) => name)
      .filter(
        (name) =>
          typeof name === 'string' &&
          !name.startsWith('_') &&
          !name.split('-').every((part) => known.has(part)) &&
          !known.has(name),
      );
    return strays.map(String).map((name) => {
      const remedy = suggestion(name, known, 'Remove it, or check its indentation.');
      const subject = { at: positionOf(args, name) ?? at, kind: 'argument', name } as const;
      return everywhere(subject, 'unsupported', `${action} has no argument "${name}". ${remedy}`);
    });
  }
}
