import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { withFile } from '../shared/utilities/files.ts';
import { splitWords } from '../shared/utilities/words.ts';

const endingSignals = ['SIGINT', 'SIGQUIT', 'SIGHUP', 'SIGTERM'] as const;

/** Lets the user edit text in a private folder, which is removed with whatever the editor left in it. */
export function editText(editor: string, fileName: string, content: Buffer): Buffer {
  const [program = 'vi', ...args] = splitWords(editor);
  // A signal must not end us while the plain text is on disk.
  const outlast = () => {};
  for (const signal of endingSignals) process.on(signal, outlast);
  const folder = withFile('create a folder in', tmpdir(), () => mkdtempSync(join(tmpdir(), 'drover-vault-')));
  try {
    const path = join(folder, fileName);
    withFile('write', path, () => writeFileSync(path, content, { mode: 0o600 }));
    const { status, error } = spawnSync(program, [...args, path], { stdio: 'inherit' });
    if (error) throw new DroverError(`Could not start the editor "${program}"`, { remedy: 'Name yours in EDITOR.' });
    if (status !== 0) throw new DroverError(`The editor "${program}" failed, so nothing is saved`);
    return withFile('read', path, () => readFileSync(path));
  } finally {
    rmSync(folder, { recursive: true, force: true });
    for (const signal of endingSignals) process.off(signal, outlast);
  }
}
