import { has } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { workOf } from '../../host/plan.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { defineModule } from '../define.ts';

export const dpkgSelections = defineModule({
  name: 'dpkg_selections',
  options: {
    name: { required: true },
    selection: { required: true, choices: ['install', 'hold', 'deinstall', 'purge'] },
  },
  async plan({ name, selection }, { target }) {
    const { dpkg, listed } = await ask(target, { dpkg: has('dpkg'), listed: sh`dpkg --get-selections -- ${name}` });
    requireProgram(dpkg, 'dpkg');
    const before = listed.stdout.split(/\s+/)[1];
    if (!before) throw new ModuleFailure(`Failed to find package '${name}' to perform selection '${selection}'.`);
    const select = sh`printf '%s %s\\n' ${name} ${selection} | dpkg --set-selections`;
    return {
      work: workOf({ commands: before === selection ? [] : [{ script: select }] }),
      result: { before, after: selection },
    };
  },
});
