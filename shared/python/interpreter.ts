import { readFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Environment } from '../config/option.ts';
import { memoized } from '../utilities/cache.ts';
import { isExecutable, isFile } from '../utilities/files.ts';

const programsNamed = (name: string, env: Environment, cwd = '.'): string[] =>
  (env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(cwd, folder, name))
    .filter((path) => isExecutable(path) && isFile(path));

/** For a path that is long or holds a space, pip writes a script that /bin/sh hands to Python. */
const startedBy = /^#!\s*(\/\S+python\S*)|^#!\/bin\/sh\n'''exec' ["']?(\/.*?python[\d.]*)["']? "\$0"/;

/** Each `ansible-playbook` on the PATH, with the Python that it names. */
export function* ansiblePrograms(env: Environment, cwd?: string) {
  for (const program of programsNamed('ansible-playbook', env, cwd)) {
    const source = readFileSync(program, 'utf8');
    // A link to Drover may have that name. None of Ansible's programs runs under Node.
    if (/^#!.*\bnode\b/.test(source)) continue;
    const [, named, wrapped] = startedBy.exec(source) ?? [];
    yield { program, python: named ?? wrapped };
  }
}

/** The Python that the user's Ansible runs under, so that its libraries are there, or else any Python 3. */
export function findPython(env: Environment): string | undefined {
  const [ansible] = ansiblePrograms(env);
  return ansible?.python && isExecutable(ansible.python) ? ansible.python : programsNamed('python3', env)[0];
}

/** `ansible_playbook_python`, which is also the interpreter of the implicit localhost. */
export const playbookPython = memoized((env: Environment) => findPython(env) ?? 'python3');
