import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { ProgramOptions } from '../../engine/api.ts';
import { cached } from '../../utilities/cache.ts';
import { isFile, isWithin, userPath, withFile } from '../../utilities/files.ts';

export const ignoreFile = '.droverignore';

/** The lines of one file in gitignore's syntax, and the folder that they apply to. */
export interface Rules {
  readonly folder: string;
  readonly lines: readonly string[];
  readonly matcher: Ignore;
}

const textIn = (file: string): string =>
  isFile(file) ? withFile('read', file, () => new TextDecoder().decode(readFileSync(file))) : '';

export function readRules(folder: string, file: string): Rules[] {
  const lines = textIn(file).split(/\r?\n/).filter(Boolean);
  return lines.length === 0 ? [] : [{ folder, lines, matcher: ignore({ ignorecase: false }).add(lines) }];
}

/** As in git, the last file that speaks of a path decides. `wanted` is what a line with "!" says. */
export function ruling(all: readonly Rules[], path: string, isFolder: boolean): 'ignored' | 'wanted' | undefined {
  for (const { folder, matcher } of all.toReversed()) {
    if (path === folder || !isWithin(folder, path)) continue;
    const name = relative(folder, path) + (isFolder ? '/' : '');
    const { ignored, unignored } = ignore.isPathValid(name) ? matcher.test(name) : { ignored: false, unignored: false };
    if (ignored || unignored) return ignored ? 'ignored' : 'wanted';
  }
  return undefined;
}

/** The file of `core.excludesFile`. */
function personalExcludes(program: ProgramOptions): string {
  const folder = join(program.env.XDG_CONFIG_HOME || userPath('~/.config', program), 'git');
  const settings = [userPath('~/.gitconfig', program), join(folder, 'config')].map(textIn).join('\n');
  const written = /^\s*excludesfile\s*=\s*"?([^"\r\n#;]+)/im.exec(settings)?.[1];
  return written ? userPath(written.trim(), program) : join(folder, 'ignore');
}

/** Whether git's rules ignore a path. An ignored folder that travels all the same is held only to its own rules. */
export function gitIgnoreJudge(program: ProgramOptions): (path: string, isFolder: boolean) => boolean {
  const byFolder = new Map<string, Rules[]>();
  const isIgnored = (path: string, isFolder: boolean) => ruling(rulesIn(dirname(path)), path, isFolder) === 'ignored';

  function inherited(folder: string): Rules[] {
    if (existsSync(join(folder, '.git')))
      return [personalExcludes(program), join(folder, '.git/info/exclude')].flatMap((file) => readRules(folder, file));
    return folder === '/' || isIgnored(folder, true) ? [] : rulesIn(dirname(folder));
  }

  function rulesIn(folder: string): Rules[] {
    return cached(byFolder, folder, () => [...inherited(folder), ...readRules(folder, join(folder, '.gitignore'))]);
  }

  return isIgnored;
}

/** Gives the files at or below a path that git tracks, to which its rules do not apply. Without git there are none. */
export function trackedFileFinder({ env }: ProgramOptions): (path: string) => string[] {
  const byFolder = new Map<string, string[]>();

  function trackedBelow(folder: string): string[] {
    return cached(byFolder, folder, () => {
      if (!existsSync(join(folder, '.git'))) return folder === '/' ? [] : trackedBelow(dirname(folder));
      const words = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
      const { PATH = process.env.PATH, HOME, XDG_CONFIG_HOME } = env;
      const options = { cwd: folder, env: { PATH, HOME, XDG_CONFIG_HOME }, maxBuffer: Number.POSITIVE_INFINITY };
      const names = String(spawnSync('git', words, options).stdout ?? '').split('\0');
      return names.filter(Boolean).map((name) => join(folder, name));
    });
  }

  return (path) => trackedBelow(dirname(path)).filter((file) => isWithin(path, file));
}
