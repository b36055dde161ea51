import type { Program, ProgramOptions, ProgramServices, UploadSource } from '../engine/api.ts';
import { type CodedTask, codedProgram } from '../engine/coded-program.ts';
import { isMode } from '../host/files/mode.ts';
import { DroverError, misuse } from '../utilities/diagnostic.ts';
import { statIfPresent, userPath } from '../utilities/files.ts';
import { type PlainObject, toDict } from '../values/plain.ts';
import { meansContents } from './source.ts';

/** The arguments of the copy module. All that can be wrong with them is found here, before any host is tried. */
function copyArguments({ source, content, destination, mode }: UploadSource, options: ProgramOptions): PlainObject {
  if ((source === undefined) === (content === undefined)) {
    throw misuse('An upload takes exactly one of --source and --content.', 'Give a file or folder, or else the text.');
  }
  if (!destination) throw misuse('An upload needs a --destination.', 'Give the path on the host.');
  if (mode !== undefined && !isMode(mode)) {
    throw misuse(`"${mode}" is not a mode.`, 'Write it as for chmod, such as 0640 or u=rw,go=.');
  }
  if (source === undefined) {
    if (destination.endsWith('/')) throw misuse('--content cannot go to a folder.', "Add the file's name.");
    return { content, dest: destination, mode };
  }
  const path = userPath(source, options);
  const status = source === '' ? undefined : statIfPresent(path);
  if (!status) throw new DroverError(`The source "${source}" does not exist.`, { remedy: `Looked for ${path}.` });
  const src = status.isDirectory() && meansContents(source) ? `${path}/` : path;
  return { src, dest: destination, mode: mode ?? 'preserve', decrypt: false };
}

export function loadUpload(upload: UploadSource, options: ProgramOptions, services: ProgramServices): Program {
  if (!upload.pattern) throw misuse('An upload needs hosts.', 'Name a host pattern, such as "all".');
  const args = toDict(copyArguments(upload, options));
  const task: CodedTask = {
    name: `Upload to ${upload.destination}`,
    action: 'upload',
    run: async (reach) => ({ result: await reach().runModule('ansible.builtin.copy', args) }),
  };
  return codedProgram({ pattern: upload.pattern, fingerprint: 'upload', tasks: [task] }, options, services);
}
