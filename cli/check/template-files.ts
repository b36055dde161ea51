// Finds the files that a `template` task renders.

import { isAbsolute } from 'node:path';
import type { TaskDescription } from '../../shared/playbook/describe.ts';
import { searchPathOf } from '../../shared/playbook/environment.ts';
import type { Foresight } from '../../shared/playbook/foresight.ts';
import { findInSearchPath } from '../../shared/template/search.ts';
import { isFile, isWithin } from '../../shared/utilities/files.ts';
import { everywhere, type Finding } from './finding.ts';

export function findTemplates({ args, at, uses }: TaskDescription, foresight: Foresight) {
  const files = new Set<string>();
  const findings: Finding[] = [];
  const written = args.get('src') ?? null;
  const unread = everywhere(
    { at, kind: 'template', name: 'src' },
    'unknown',
    'The file is chosen or made during the run.',
  );
  for (const use of uses) {
    const searchPath = searchPathOf({ project: foresight.project, ...use.task });
    const { guesses, isWhole } = foresight.guess(use, written);
    if (!isWhole) findings.push(unread);
    for (const { value: name, isCertain } of guesses) {
      const file = typeof name === 'string' ? findInSearchPath(searchPath, 'templates', name) : undefined;
      // Outside the project, an earlier task may well make the file.
      const isOwn =
        typeof name === 'string' && (!isAbsolute(name) || searchPath.some((folder) => isWithin(folder, name)));
      if (file && isFile(file)) files.add(file);
      else if (!isOwn || !isCertain) findings.push(unread);
      else
        findings.push(
          everywhere(
            { at, kind: 'template', name },
            'unsupported',
            'There is no such file. Add it to a "templates" folder of the role or playbook.',
          ),
        );
    }
  }
  return { files, findings };
}
