import { ask, has, requireProgram, withAdminPath } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { sh } from '../../transport/script.ts';
import { defineModule } from '../define.ts';

export const dpkgSelections = defineModule({
  name: 'dpkg_selections',
  options: {
    name: { required: true },
    selection: { required: true, choices: ['install', 'hold', 'deinstall', 'purge'] },
  },
  read: ({ name }, { target }) => ask(target, { dpkg: has('dpkg'), listed: sh`dpkg --get-selections -- ${name}` }),
  decide({ name, selection }, { dpkg, listed }) {
    requireProgram(dpkg, 'dpkg');
    const before = listed.stdout.split(/\s+/)[1];
    if (!before) throw new ModuleFailure(`Failed to find package '${name}' to perform selection '${selection}'.`);
    const select = sh`${withAdminPath}; printf '%s %s\\n' ${name} ${selection} | dpkg --set-selections`;
    return { changes: before === selection ? [] : [select], result: { before, after: selection } };
  },
});
