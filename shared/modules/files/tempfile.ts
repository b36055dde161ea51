import { posix } from 'node:path';
import { converge } from '../../host/converge.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { missingPath } from '../../host/files/path-state.ts';
import { type Command, workOf } from '../../host/plan.ts';
import { ask } from '../../host/reading.ts';
import { systemError } from '../../host/system-errors.ts';
import { sh } from '../../transport/script.ts';
import { defineAction } from '../define.ts';

const letters = 'abcdefghijklmnopqrstuvwxyz0123456789_';

const folderQuestions = {
  current: sh`printf %s "$PWD"`,
  usual: sh`for folder in "\${TMPDIR-}" "\${TEMP-}" "\${TMP-}" /tmp /var/tmp /usr/tmp .; do
  [ -d "$folder" ] && [ -w "$folder" ] && break
done
printf %s "$folder"`,
};

export const tempfile = defineAction({
  ignoresAccounts: true,
  name: 'tempfile',
  options: {
    state: { default: 'file', choices: ['file', 'directory'] },
    path: { type: 'path' },
    prefix: { default: 'ansible.' },
    suffix: { default: '' },
  },
  async run({ state, path: folder, prefix, suffix }, context) {
    const folders = folder?.startsWith('/') ? undefined : await ask(context.target, folderQuestions);
    const [current, usual] = [folders?.current.stdout ?? '/', folders?.usual.stdout ?? '/tmp'];
    const random = Array.from(context.randomBytes(8), (byte) => letters[byte % letters.length]).join('');
    const path = posix.resolve(current, folder ?? usual, prefix + random + suffix);
    // Neither command accepts a name that is taken. A default access list would overrule the umask.
    const script =
      state === 'file' ? sh`(umask 077; set -C; true >${path}) && chmod 600 ${path}` : sh`mkdir -m 700 ${path}`;
    const failure: Command['failure'] = ({ reason }) =>
      new ModuleFailure(systemError(reason, path).replace(": b'", ": '"));
    const work = workOf({ commands: [{ script, failure }] });
    return converge(() => ({ work, subject: missingPath(path), result: { path } }), context);
  },
});
