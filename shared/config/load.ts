import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type IniEntry, parseIni } from '../formats/ini.ts';
import { DroverError, ExitCode, formatPosition } from '../utilities/diagnostic.ts';
import { readSourceFile, sourceFileText, statIfPresent } from '../utilities/files.ts';
import { type Environment, expandPath, type Option, option, path } from './option.ts';
import { otherOptions } from './other-options.ts';
import { type Honoured, options, type Settings, type SettingValue } from './settings.ts';

interface CwdAndEnv {
  readonly cwd: string;
  readonly env: Environment;
}

interface Sources extends CwdAndEnv {
  /** By `section.key`. */
  readonly entries: ReadonlyMap<string, IniEntry>;
  warn(message: string): void;
}

const homeOption = option('ANSIBLE_HOME home HOME', path, '~/.ansible');
const worldWritable = 0o002;

/** What `ansible-config` shows where Drover must know that nothing was set. */
const ansibleDefaults: Readonly<Record<string, SettingValue>> = {
  DEFAULT_FORKS: 5,
  CACHE_PLUGIN: 'memory',
  DEFAULT_NO_TARGET_SYSLOG: false,
  DEFAULT_SYSLOG_FACILITY: 'LOG_USER',
};

function findConfigFile({ cwd, env }: CwdAndEnv, warn: Sources['warn']): string | undefined {
  const isFile = (candidate: string) => existsSync(candidate) && statIfPresent(candidate)?.isDirectory() === false;
  if (env.ANSIBLE_CONFIG) {
    const named = expandPath(env.ANSIBLE_CONFIG, cwd, env);
    const found = [named, join(named, 'ansible.cfg')].find(isFile);
    if (found) return found;
  }
  const local = join(cwd, 'ansible.cfg');
  if (isFile(local)) {
    if (!((statIfPresent(cwd)?.mode ?? 0) & worldWritable)) return local;
    warn(`${local} is ignored, because anyone may write to its folder. Name it in ANSIBLE_CONFIG to use it.`);
  }
  return [expandPath('~/.ansible.cfg', cwd, env), '/etc/ansible/ansible.cfg'].find(isFile);
}

function readEntries(file: string): Sources['entries'] {
  const text = sourceFileText(readSourceFile(file), file);
  const entries = new Map<string, IniEntry>();
  for (const [name, section] of parseIni(text, { file, inlineComments: true, exitCode: ExitCode.usage })) {
    for (const [key, entry] of section) entries.set(`${name}.${key}`, entry);
  }
  return entries;
}

function readOption<T>({ keys, variables, read, fallback }: Option<T>, sources: Sources, home = ''): T | undefined {
  const { cwd, env, entries } = sources;
  const variable = variables.findLast((name) => env[name] !== undefined);
  const key = keys.findLast((name) => entries.has(name));
  const entry = variable === undefined && key !== undefined ? entries.get(key) : undefined;
  const written = variable === undefined ? entry?.value?.trim() : env[variable];
  const name = variable ?? key?.split('.')[1];
  const warn = (message: string) => sources.warn(`${entry ? `${formatPosition(entry.at)}: ` : ''}${name}: ${message}`);
  if (written === undefined) {
    const reading = { base: cwd, cwd, env: { HOME: env.HOME, ANSIBLE_HOME: home }, warn };
    return fallback === undefined ? undefined : read(fallback, reading);
  }
  try {
    return read(written, { base: entry ? dirname(entry.at.file) : cwd, cwd, env, warn });
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new DroverError(`${name}: ${error.message}`, {
      at: entry?.at,
      remedy: error.remedy,
      exitCode: ExitCode.usage,
    });
  }
}

/** The entries whose names match, each under the pattern's first group. */
function entriesLike(pattern: RegExp, { entries }: Sources): Map<string, string> {
  return new Map(
    [...entries].flatMap(([name, { value }]) => {
      const key = pattern.exec(name)?.[1];
      return key === undefined ? [] : [[key, value ?? '']];
    }),
  );
}

function readSettings(sources: Sources, configFile: string | undefined): Settings {
  const home = readOption(homeOption, sources);
  const raw = new Map<string, SettingValue>([
    ['CONFIG_FILE', configFile],
    [homeOption.name, home],
  ]);
  const read = (each: Option<SettingValue>) => {
    const value = readOption(each, sources, home);
    raw.set(each.name, value ?? ansibleDefaults[each.name]);
    return value;
  };
  otherOptions.forEach(read);
  const honoured = Object.fromEntries(Object.entries(options).map(([field, each]) => [field, read(each)]));
  return {
    ...(honoured as Honoured),
    configFile,
    checkMode: false,
    urlLookup: entriesLike(/^url_lookup\.(.*)/, sources),
    connectionOptions: entriesLike(/^((?:docker_connection\.|chroot_connection\.|defaults\.podman_).*)/, sources),
    raw,
  };
}

/** Reads the first `ansible.cfg` that Ansible would find, and the `ANSIBLE_*` variables, which win over it. */
export function loadSettings(cwdAndEnv: CwdAndEnv, warn: (message: string) => void): Settings {
  const file = findConfigFile(cwdAndEnv, warn);
  const entries = file ? readEntries(file) : new Map();
  return readSettings({ ...cwdAndEnv, entries, warn }, file);
}

export const defaultSettings: Settings = readSettings(
  { cwd: '/', env: { HOME: process.env.HOME ?? '/' }, entries: new Map(), warn() {} },
  undefined,
);
