import { plainEnvironment } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { operand } from '../../host/files/names.ts';
import { reasonIn } from '../../host/system-errors.ts';
import { sh } from '../../transport/script.ts';
import { defineModule } from '../define.ts';

const complaints: Readonly<Record<string, string>> = {
  'No such file or directory': 'File not found',
  'Permission denied': 'File is not readable',
  'Is a directory': 'Source is a directory and must be a file',
};

export const slurp = defineModule({
  ignoresAccounts: true,
  name: 'slurp',
  options: { src: { type: 'path', required: true, aliases: ['path'] } },
  // Files of any size would travel, and be held, together.
  readsAhead: false,
  onlyLooks: true,
  async plan({ src }, { target }) {
    const { rc, stdout, stderr } = await target.read(sh`${plainEnvironment}; cat ${operand(src)}`);
    if (rc === 0) return { result: { content: stdout.toString('base64'), source: src, encoding: 'base64' } };
    const reason = reasonIn(stderr.toString());
    throw new ModuleFailure(
      complaints[reason] ? `${complaints[reason]}: ${src}` : `Unable to slurp file: ${src}: ${reason}`,
    );
  },
});
