import { posix } from 'node:path';
import { ModuleFailure, requireSuccess } from '../../host/failure.ts';
import { describePath } from '../../host/files/path-state.ts';
import { perform } from '../../host/perform.ts';
import type { Command } from '../../host/plan.ts';
import { systemError } from '../../host/system-errors.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { defineAction } from '../define.ts';

const letters = 'abcdefghijklmnopqrstuvwxyz0123456789_';

const printFolders = sh`printf '%s\\000' "$PWD"
for folder in "\${TMPDIR-}" "\${TEMP-}" "\${TMP-}" /tmp /var/tmp /usr/tmp .; do
  [ -d "$folder" ] && [ -w "$folder" ] && break
done
printf %s "$folder"`;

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
    const { target } = context;
    const folders = folder?.startsWith('/') ? '' : decodeText(requireSuccess(await target.read(printFolders)).stdout);
    const [current = '/', usual = '/tmp'] = folders.split('\0');
    const random = Array.from(context.randomBytes(8), (byte) => letters[byte % letters.length]).join('');
    const path = posix.resolve(current, folder ?? usual, prefix + random + suffix);
    // Neither command accepts a name that is taken. A default access list would overrule the umask.
    const script =
      state === 'file' ? sh`(umask 077; set -C; true >${path}) && chmod 600 ${path}` : sh`mkdir -m 700 ${path}`;
    const failure: Command['failure'] = ({ reason }) =>
      new ModuleFailure(systemError(reason, path).replace(": b'", ": '"));
    const { snapshot } = await perform(target, { commands: [{ script, failure }] }, { subjects: [path] });
    return { changed: true, path, ...describePath(snapshot?.at(path)) };
  },
});
