import { withAdminPath } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { listFolder } from '../../host/files/listing.ts';
import { outcomeOf } from '../../host/outcome.ts';
import type { Target } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { Suspension } from '../../utilities/suspend.ts';
import type { HostView } from '../api.ts';
import { runSource } from './types/command.ts';

/**
 * A host, for code that cannot wait. What is not yet known throws a `Suspension`, and the code starts again with a new
 * view. That one gives the same answers, so each program runs once.
 */
export function hostViews(target: Target, isNoop: boolean): () => HostView {
  const known = new Map<string, unknown>();
  const commands: string[] = [];
  const stateOf = async (path: string, content: boolean) =>
    (await inspect(target, { paths: [{ path, content }] })).at(path);

  async function namesIn(path: string): Promise<string[]> {
    const { entries, complaints } = await listFolder(target, `${path}/.`, 1);
    if (complaints.length > 0) throw new ModuleFailure(complaints.join('\n'));
    return entries.map(({ name }) => name);
  }

  async function execute(command: string, input: string) {
    const script = sh`${withAdminPath}; DROVER_SOURCE=${command} /bin/sh -c ${runSource}`;
    return outcomeOf(await target.change(script, { stdin: input ? encodeText(input) : undefined }));
  }

  return () => {
    // A program may change files, so an answer holds only until the next one runs.
    let programsRun = 0;
    function answer<Answer>(question: string, find: () => Promise<Answer>): Answer {
      const key = `${programsRun} ${question}`;
      if (known.has(key)) return known.get(key) as Answer;
      throw new Suspension(find().then((found) => known.set(key, found)));
    }
    return {
      stat(path) {
        const { target: status } = answer(`stat ${path}`, () => stateOf(path, false));
        return status && { kind: status.kind === 'directory' ? 'folder' : 'file', size: status.size };
      },
      read(path) {
        const { content } = answer(`read ${path}`, () => stateOf(path, true));
        if (!content) throw new DroverError(`${path} on the host is no file that can be read`);
        return content;
      },
      list: (path) => answer(`list ${path}`, () => namesIn(path)),
      run(command, input) {
        if (isNoop) {
          throw new DroverError('It runs a program, which might change the host', { remedy: 'Run without --noop.' });
        }
        commands[programsRun] ??= command;
        if (commands[programsRun] !== command) {
          throw new DroverError('Its command depends on the time or on chance, which is not supported');
        }
        const outcome = answer('run', () => execute(command, input));
        programsRun++;
        return outcome;
      },
    };
  };
}
