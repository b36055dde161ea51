import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Environment } from '../config/option.ts';
import { memoized } from '../utilities/cache.ts';
import { isExecutable } from '../utilities/files.ts';

const programsNamed = (name: string, env: Environment): string[] =>
  (env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .filter(isExecutable);

/** A link to Drover may have the name of one of Ansible's programs. None of those runs under Node. */
const isDrover = (program: string): boolean => /^#!.*\bnode\b/.test(readFileSync(program, 'latin1'));

/** The first program of that name on the PATH that is not Drover itself. */
export const findAnsibleProgram = (name: string, env: Environment): string | undefined =>
  programsNamed(name, env).find((program) => !isDrover(program));

/** For a path that is long or holds a space, pip writes a script that /bin/sh hands to Python. */
const startedBy = /^#!\s*(\/\S+python\S*)|^#!\/bin\/sh\n'''exec' ["']?(\/.*?python[\d.]*)["']? "\$0"/;

/** The Python that the user's Ansible runs under, so that its libraries are there, or else any Python 3. */
export function findPython(env: Environment): string | undefined {
  const ansible = findAnsibleProgram('ansible-playbook', env);
  const [, named, wrapped] = (ansible && startedBy.exec(readFileSync(ansible, 'utf8'))) || [];
  const own = named ?? wrapped;
  return own && isExecutable(own) ? own : programsNamed('python3', env)[0];
}

/** `ansible_playbook_python`, which is also the interpreter of the implicit localhost. */
export const playbookPython = memoized((env: Environment) => findPython(env) ?? 'python3');
