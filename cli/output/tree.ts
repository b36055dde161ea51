import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../shared/config/settings.ts';
import { describeError } from '../../shared/utilities/diagnostic.ts';
import { withFile } from '../../shared/utilities/files.ts';
import { replaceFile } from '../write-file.ts';
import type { Renderer } from './renderer.ts';
import { dumpResult } from './results.ts';
import { warn } from './terminal.ts';

/** `--tree`: each host's result as JSON, in a file of the host's name. */
export function treeWriter(folder: string, { verbosity }: Settings): Renderer {
  withFile('create', folder, () => mkdirSync(folder, { recursive: true }));
  return (event) => {
    if (event.kind !== 'result' || event.status === 'skipped') return;
    const text = dumpResult(event, '', { verbosity, callbackResultFormat: 'json' });
    try {
      // A name may come from an inventory script, and must not lead out of the folder.
      replaceFile(join(folder, event.host.replaceAll('/', '%2F')), text);
    } catch (error) {
      warn(`The result of ${event.host} was not written: ${describeError(error)}`);
    }
  };
}
