import { basename, dirname, join } from 'node:path';
import { strip } from '../../values/strings.ts';
import { type Dict, isDict, isList, typeName, type Value } from '../../values/value.ts';
import { findControllerFile, matchControllerFiles, readControllerFile } from '../controller-files.ts';
import { anything, defined, dict, optional, printed, refuse, text } from '../filters/signature.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { Undefined } from '../undefined.ts';
import { forEachTerm, readOptions, toggle } from './options.ts';

/** The text of a file on the search path. */
export function readNamedFile(name: string, context: LookupContext): string {
  const path =
    findControllerFile(name, 'files', context) ??
    refuse(
      `Unable to access the file '${name}': File not found.`,
      `It is looked for in ${context.environment.searchPath.join(', ')}, and in "files" there.`,
    );
  return readControllerFile(path, context);
}

const file = forEachTerm(
  { lstrip: optional(toggle, false), rstrip: optional(toggle, true) },
  (name, { lstrip, rstrip }, context) => {
    const content = readNamedFile(name, context);
    const started = lstrip ? strip(content, 'start') : content;
    return [rstrip ? strip(started, 'end') : started];
  },
);

const fileglob = forEachTerm({}, (pattern, _, context) => {
  const folders = pattern.includes('/')
    ? [findControllerFile(dirname(pattern), 'files', context)]
    : context.environment.searchPath.flatMap((folder) => [join(folder, 'files'), folder]);
  for (const folder of folders) {
    const found = folder === undefined ? [] : matchControllerFiles(join(folder, basename(pattern)), context);
    if (found.length > 0) return found;
  }
  return [];
});

const marker = optional(text);
const templateOptions = {
  template_vars: optional(dict),
  trim_blocks: optional(toggle),
  variable_start_string: marker,
  variable_end_string: marker,
  comment_start_string: marker,
  comment_end_string: marker,
};

const template = forEachTerm(templateOptions, (name, { template_vars, ...syntax }, context) => {
  const path =
    findControllerFile(name, 'templates', context) ??
    refuse(`the template file ${name} could not be found for the lookup`);
  const variables: Dict = new Map([['template_path', name], ...(template_vars ?? [])]);
  return [context.renderFile(path, syntax, variables)];
});

const firstFoundOptions = { files: optional(anything), paths: optional(anything), skip: optional(toggle, false) };

function folderForAction(action = ''): string {
  if (action.includes('template')) return 'templates';
  return action.includes('var') ? 'vars' : 'files';
}

/** Candidates are read one at a time. In a `with_first_found` loop, one that is undefined is passed over. */
class FirstFound {
  skip: boolean;

  constructor(
    private options: Dict,
    private readonly context: LookupContext,
  ) {
    this.skip = readOptions(firstFoundOptions, options).skip;
  }

  search(term: Value): string | undefined {
    if (this.isPassedOver(term)) return undefined;
    if (isList(term)) {
      let found: string | undefined;
      for (const index of term.keys()) found ??= this.search(term[index] ?? null);
      return found;
    }
    if (isDict(term)) this.options = term;
    else if (typeof term !== 'string')
      refuse(`Invalid term supplied. A string, dict or list is required, not '${typeName(term)}'.`);
    const { files = [], paths = [], skip } = readOptions(firstFoundOptions, this.options);
    this.skip = skip;
    const names = this.split(isDict(term) ? files : term, /[,;]/);
    const folders = this.split(paths, /[,:;]/);
    const candidates =
      folders.length === 0
        ? names
        : folders.flatMap((folder) => names.map((name) => (name.startsWith('/') ? name : join(folder, name))));
    const folder = folderForAction(this.context.loopAction);
    return candidates.map((name) => findControllerFile(name, folder, this.context)).find(Boolean);
  }

  private isPassedOver(value: Value): boolean {
    if (this.context.loopAction === undefined) defined(value);
    return value instanceof Undefined;
  }

  private split(value: Value, separators: RegExp): string[] {
    if (this.isPassedOver(value) || value === null) return [];
    return isList(value)
      ? value.flatMap((item) => this.split(item, separators))
      : printed(value).split(separators).filter(Boolean);
  }
}

const first_found: Lookup = (terms, options, context) => {
  const finder = new FirstFound(options, context);
  const found = finder.search(terms.length > 0 ? terms : options);
  if (found !== undefined) return [found];
  return finder.skip ? [] : refuse('No file was found when using first_found.', 'Set skip=true to allow that.');
};

export const fileLookups: Record<string, Lookup> = {
  file,
  fileglob,
  first_found,
  template,
  unvault: forEachTerm({}, (name, _, context) => [readNamedFile(name, context)]),
};
