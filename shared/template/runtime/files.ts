import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fromTimestamp, strftime } from '../../values/datetime.ts';
import { braceFormat } from '../../values/format.ts';
import { toDict } from '../../values/plain.ts';
import { type Dict, trusted, type Value } from '../../values/value.ts';
import type { RenderOptions, Scope } from '../api.ts';
import { accountName, isFile, readControllerFile } from '../controller-files.ts';
import { lazyDict } from '../lazy-dict.ts';
import { parseFile, type TemplateOptions } from '../syntax/parse.ts';
import { TemplateSyntaxError } from '../syntax/tokenizer.ts';
import { TemplateError } from '../undefined.ts';
import type { Evaluator, LoadedTemplate } from './api.ts';

export function parseTemplateFile(file: string, source: string, options: TemplateOptions): LoadedTemplate {
  try {
    return { ...parseFile(source, options), file };
  } catch (error) {
    const { line = 1, column = 1 } = error instanceof TemplateSyntaxError ? error : {};
    const headerLines =
      source.startsWith('#jinja2:') && !options.isIncluded && error instanceof TemplateSyntaxError ? 1 : 0;
    if (error instanceof TemplateError) error.at = { file, line: line + headerLines, column };
    throw error;
  }
}

/** As in Jinja, a name cannot climb out of the search path. */
export function findIncluded(evaluator: Evaluator, name: string): string | undefined {
  if (name.split('/').includes('..')) return undefined;
  const candidates = evaluator.includePath.map((folder) => join(folder, name));
  return candidates.find((path) => evaluator.observe(`include ${path}`, () => isFile(path)));
}

/** Each is worked out only if the template reads it. */
function templateVariables(path: string, evaluator: Evaluator): Dict {
  const { environment, scope } = evaluator;
  const modified = () => fromTimestamp(statSync(path).mtimeMs, false);
  const owner = () => accountName('passwd', statSync(path).uid, evaluator);
  const managed = (): Value => {
    const text = environment.settings.ansibleManaged;
    if (!/[{%]/.test(text)) return text;
    const fields = toDict({ host: hostname(), uid: owner(), file: '{{ template_path }}' });
    return trusted(strftime(modified(), braceFormat(text, [], fields)));
  };
  const readers = new Map<string, () => Value>([
    ['template_host', hostname],
    ['template_path', () => path],
    ['template_fullpath', () => resolve(path)],
    ['template_destpath', () => null],
    ['template_mtime', modified],
    ['template_uid', owner],
    ['template_run_date', () => fromTimestamp(environment.now(), false)],
    ['ansible_managed', () => scope.get('ansible_managed') ?? managed()],
  ]);
  return lazyDict(
    () => readers.keys(),
    (name) => readers.get(name)?.(),
  );
}

function layered(layers: readonly Dict[], base: Scope): Scope {
  return {
    get: (name) => (layers.find((layer) => layer.has(name)) ?? base).get(name),
    names: () => new Set([...base.names(), ...layers.flatMap((layer) => Array.from(layer.keys(), String))]),
  };
}

/** Without markers a file is not a template, and even its line endings stay as they are. */
function hasMarkers(source: string, options: RenderOptions): boolean {
  const { variable_start_string = '{{', block_start_string = '{%', comment_start_string = '{#' } = options;
  const markers = [variable_start_string, block_start_string, comment_start_string];
  return source.startsWith('#jinja2:') || markers.some((marker) => source.includes(marker));
}

/** The result may have lazy parts. */
export function renderFile(evaluator: Evaluator, path: string, options: RenderOptions, variables: Dict): Value {
  const source = readControllerFile(path, evaluator);
  if (source.startsWith('\ufeff#jinja2:')) {
    evaluator.environment.warn(
      `${path} starts with a byte order mark, so its #jinja2: line is only text. Save it without one.`,
    );
  }
  if (!hasMarkers(source, options)) return source;
  // The calling template may change its list or dict between two calls, so what reads one is not repeated.
  const given = lazyDict(
    () => Array.from(variables.keys(), String),
    (name) => {
      const value = variables.get(name);
      if (typeof value === 'object') evaluator.session.traces++;
      return value;
    },
  );
  const scope = layered([given, templateVariables(path, evaluator)], evaluator.scope);
  const folders = [...evaluator.environment.searchPath, dirname(path)];
  return evaluator.inScope(scope, folders).render(parseTemplateFile(path, source, options));
}
