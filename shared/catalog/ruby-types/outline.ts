import { DroverError, undefinedOnFault } from '../../utilities/diagnostic.ts';
import { cutOff } from '../../utilities/watchdog.ts';
import { isDict, isList, listOrEmpty, type Value } from '../../values/value.ts';
import type { Environment } from '../environment.ts';
import { compileLimits } from '../limits.ts';
import { libraryFolders } from '../ruby/locate.ts';
import { type Machine, sharedMachine } from '../ruby/machine.ts';
import { projectFiles } from '../ruby/project-files.ts';
import { Wire } from '../ruby/wire.ts';
import { Regexp } from '../values/regexp.ts';
import type { TypeSchema } from './schema.ts';
import { outlineSource } from './source.ts';

/** With this, a resource goes to the host as it is written, and its type's own code judges it there. */
const unknownSchema: TypeSchema = { parameters: undefined, keys: ['name'], allowsTwins: true };

/** Undefined if only Ruby can tell what a title stands for. */
function titleParser(patterns: readonly Value[]): TypeSchema['parseTitle'] {
  const parsers = patterns.map(listOrEmpty).map(([source, names]) => ({
    regexp: undefinedOnFault(() => new Regexp(String(source))),
    names: listOrEmpty(names),
  }));
  if (parsers.some(({ regexp, names }) => !regexp || names.includes(null))) return undefined;
  return (title) => {
    for (const { regexp, names } of parsers) {
      const match = regexp?.pattern.search(title);
      // Where a pattern names groups, Ruby does not count the others.
      const captures = match && (match.named.size > 0 ? [...match.named.values()] : match.groups);
      if (captures) return new Map(names.map((name, index) => [String(name), captures[index] ?? null]));
    }
    throw new DroverError(`No set of title patterns matched the title "${title}"`, {
      remedy: `Write a title that matches ${parsers.map(({ regexp }) => regexp?.toText()).join(' or ')}.`,
    });
  };
}

function schemaFrom(outline: Value | undefined): TypeSchema {
  if (!isDict(outline)) return unknownSchema;
  const [parameters, patterns] = [outline.get('parameters'), outline.get('patterns')];
  const parser = isList(patterns) ? titleParser(patterns) : undefined;
  const isOpaque = isList(patterns) && !parser;
  return {
    parameters: isList(parameters) ? parameters.map(String) : undefined,
    keys: listOrEmpty(outline.get('keys')).map(String),
    allowsTwins: isOpaque || outline.get('allowsTwins') === true,
    parseTitle: isOpaque ? () => new Map() : parser,
  };
}

function outlinesOf(files: readonly string[], environment: Environment, machine: Machine): Value[] {
  const outlines: Value[] = [];
  const wire = new Wire({ textOf: () => '', checkChange() {} });
  const instance = machine.lease({
    files: projectFiles(environment.folders, environment.onLoad),
    receive: (bytes) => outlines.push(wire.read(bytes)[0] ?? null),
  });
  const work = () => {
    instance.load('outline', outlineSource);
    instance.send(wire.write([libraryFolders(environment), [...files]]));
    instance.evaluate('Drover.outline_types');
  };
  try {
    cutOff(compileLimits.rubySeconds * 1000, work);
  } catch {
    // What has no outline is left to the host, where Puppet tells what is wrong with it.
  }
  if (outlines.length < files.length) machine.discard();
  return outlines;
}

/** Runs these types' files, and gives each one's schema. It takes the interpreter, so no compilation may be running. */
export async function outlineTypes(files: readonly string[], environment: Environment): Promise<TypeSchema[]> {
  const outlines = outlinesOf(files, environment, await sharedMachine());
  return files.map((_, index) => schemaFrom(outlines[index]));
}
