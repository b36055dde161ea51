import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Runtime } from '../config/runtimes.ts';
import type { PackedEntry, Packing } from '../engine/front-end.ts';
import { sourceFileText } from '../utilities/files.ts';
import { withoutComments } from '../utilities/lines.ts';
import type { CompilerOptions } from './api.ts';
import { createCompiler } from './compiler.ts';
import { parseManifest } from './language/parser.ts';
import { rubyRuntime } from './ruby/runtime.ts';

// Which files a stack needs to apply a manifest.

/** See `FrontEnd.packSentFiles`. */
export function packEnvironment(files: Packing, options: CompilerOptions) {
  const { folders } = createCompiler(options);
  for (const path of [...folders, options.manifest, options.enc, options.hieraConfig]) if (path) files.add(path);
  const isModuleFile = (path: string) =>
    [...path.matchAll(/\/files\//g)].some(({ index }) => files.entries.has(path.slice(0, index)));
  // What only stays behind because no manifest names it fails later, if a catalog does want it.
  return ({ path, unlessNamed }: { path: string; unlessNamed?: boolean }) => !unlessNamed && isModuleFile(path);
}

/** `puppet:///modules/app/a` and `file('app/a')` both give `app/files/a`. */
function mentionsInManifest(text: string): string[] {
  const code = withoutComments(text.replace(/(?<=^|\s)\/\*.*?\*\//gs, ''));
  return [...code.matchAll(/["'](?:puppet:\/\/[^/]*\/modules\/)?(\w+)\/([^"'$]+)["']/g)].flatMap(([, module, path]) =>
    ['files', 'templates'].map((folder) => `${module}/${folder}/${path}`),
  );
}

export function packNamedFiles(files: Packing): void {
  const manifests = [...files.entries.values()].filter(({ path }) => path.endsWith('.pp'));
  const modulepath = new Set(manifests.flatMap(({ path }) => /^(.*)\/\w+\/manifests\//.exec(path)?.[1] ?? []));
  for (const { path } of files.entries.values()) if (basename(path) === 'files') modulepath.add(dirname(dirname(path)));
  for (const entry of manifests) {
    for (const name of entry.kind === 'file' ? mentionsInManifest(entry.content.toString()) : [])
      for (const folder of modulepath) files.addMentioned(join(folder, name), true);
  }
}

function needsRuby(entry: PackedEntry): boolean {
  if (entry.kind !== 'file') return false;
  if (/\/lib\/puppet\/(parser\/functions|functions|type)\/.*\.rb$/.test(entry.path)) return true;
  return (
    /\.e?pp$/.test(entry.path) && /\b(inline_)?template\s*\(|[.'"](inline_)?template\b/.test(entry.content.toString())
  );
}

export const runtimesFor = (entries: readonly PackedEntry[]): Runtime[] =>
  entries.some(needsRuby) ? [rubyRuntime()] : [];

/** Only the syntax, since compiling needs a host's facts. */
export function checkSyntax(entries: readonly PackedEntry[], manifest: string): void {
  const main = realpathSync(manifest);
  const isOfModule = (path: string) => /\/manifests\/.*\.pp$/.test(path) && !path.includes('/spec/');
  const isRead = (path: string) =>
    path === main || (path.startsWith(`${main}/`) ? path.endsWith('.pp') : isOfModule(path));
  for (const entry of entries) {
    if (entry.kind === 'file' && isRead(entry.path))
      parseManifest(sourceFileText(entry.content, entry.path), entry.path);
  }
}
