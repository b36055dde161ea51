import { basename, join } from 'node:path';
import { isFolder, listFolder, readSourceFile } from '../../utilities/files.ts';

/** Facter's own facts about the host's Ruby, which run along with the modules'. */
export const factsOfRuby = ['augeas', 'augeasversion', 'ruby', 'rubyplatform', 'rubysitedir', 'rubyversion'];

/** A file in a module's `lib/facter`, as far as its text tells which facts it defines. */
interface FactFile {
  /** From the module's name on. */
  readonly path: string;
  readonly names: readonly string[];
  /** For names that are put together, as in `"disk_#{name}"`. */
  readonly patterns: readonly RegExp[];
  /** If a name is wholly computed: the words that the file spells out, among which it is likely to be. */
  readonly words: readonly string[] | undefined;
  /** Its facts may win over Facter's own. */
  readonly hasWeight: boolean;
}

const definition = /(?:Facter|:facter\])\s*\.(?:add|define_fact)\b[\s(]*(?::(\w+)|:?(["'])(.*?)\2(\s*\+)?)?/g;

function patternOf(written: string): RegExp | undefined {
  const parts = written.toLowerCase().split(/#\{[^}]*\}/);
  return /[a-z]/.test(parts.join(''))
    ? new RegExp(`^${parts.map((part) => part.replace(/\W/g, '.')).join('.*')}$`)
    : undefined;
}

function readFactFile(folder: string, name: string): FactFile {
  const code = readSourceFile(join(folder, 'lib/facter', name))
    .toString()
    .replace(/^\s*#.*/gm, '');
  const written = [...code.matchAll(definition)].map(([, symbol, , text, plus]) =>
    plus || !(symbol ?? text) ? `${text ?? ''}#{}` : (symbol ?? text ?? ''),
  );
  const patterns = written.filter((text) => text.includes('#{')).map(patternOf);
  const spelt = () =>
    [...code.matchAll(/[:"'](\w+)|(\w+):|%[wi].([\w\s]+)/g)].flatMap((match) => match[0].match(/\w+/g) ?? []);
  return {
    path: `${basename(folder)}/lib/facter/${name}`,
    names: written.filter((text) => !text.includes('#{')).map((text) => text.toLowerCase()),
    patterns: patterns.filter((pattern) => pattern !== undefined),
    words: patterns.includes(undefined) ? spelt() : undefined,
    hasWeight: /\bhas_weight\b|\bweight(:|\s*=>)/.test(code),
  };
}

export interface Definer {
  readonly path: string;
  /** False if the file computes its facts' names, and nothing points to this one. */
  readonly isLikely: boolean;
}

/** The facts that modules define in Ruby. Only running them tells for sure. */
export class DefinedFacts {
  private readonly files: readonly FactFile[];

  constructor(moduleFolders: readonly string[]) {
    this.files = moduleFolders.flatMap((folder) => {
      const names = isFolder(join(folder, 'lib/facter')) ? listFolder(join(folder, 'lib/facter')) : [];
      return names.filter((name) => name.endsWith('.rb')).map((name) => readFactFile(folder, name));
    });
  }

  definerOf(name: string): Definer | undefined {
    const likely = this.files.find(
      ({ names, patterns, words }) =>
        names.includes(name) || patterns.some((pattern) => pattern.test(name)) || words?.includes(name),
    );
    const file = likely ?? this.files.find(({ words }) => words);
    return file && { path: file.path, isLikely: file === likely };
  }

  /** The names that are spelt out. */
  get named(): string[] {
    return this.files.flatMap(({ names }) => names);
  }

  get weighted(): string[] {
    return this.files.flatMap(({ names, hasWeight }) => (hasWeight ? names : []));
  }
}
