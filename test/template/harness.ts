import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { defaultSettings } from '../../shared/config/load.ts';
import { parseYaml } from '../../shared/formats/yaml.ts';
import { createTemplar } from '../../shared/template/templar.ts';
import { trusted } from '../../shared/values/value.ts';

export const scopeOf = (variables) => ({ get: (name) => variables.get(name), names: () => variables.keys() });
export const variablesFrom = (yaml) => parseYaml(yaml || '{}', { file: 'vars.yml', trusted: true });

export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'drover-template-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function createOnce(path, content) {
  try {
    writeFileSync(path, content, { flag: 'wx' });
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
  }
  return readFileSync(path, 'utf8');
}

/** Evaluates in one scope. `variables` is YAML text or a dict. */
export function templating(variables = '', environment = {}) {
  const scope = scopeOf(typeof variables === 'string' ? variablesFrom(variables) : variables);
  const templar = createTemplar({
    settings: defaultSettings,
    env: { PATH: process.env.PATH },
    searchPath: [tmpdir()],
    now: Date.now,
    randomBytes,
    record: (work) => work(),
    createOnce,
    isAuthored: () => false,
    findPlugin: () => undefined,
    warn() {},
    ...environment,
  });
  const compute = (work) => templar.compute(scope, work);
  return {
    compute,
    render: (source) => compute((evaluation) => evaluation.resolve(trusted(source))),
    condition: (source) => compute((evaluation) => evaluation.condition(trusted(source))),
  };
}
