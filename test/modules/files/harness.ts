import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileModules } from '../../../shared/modules/files/index.ts';
import { sh } from '../../../shared/transport/script.ts';
import { localTarget } from '../../support/local-target.ts';
import { runLoop, runModule } from '../../support/module-context.ts';

export const scratch = mkdtempSync(join(tmpdir(), 'drover-files-'));
after(() => rmSync(scratch, { recursive: true, force: true }));

/** Runs every script in BusyBox's shell, with nothing but its applets on the PATH. */
function underBusybox(target) {
  const bin = join(scratch, 'busybox');
  mkdirSync(bin);
  const busybox = execFileSync('sh', ['-c', 'command -v busybox'], { encoding: 'utf8' }).trim();
  const applets = execFileSync(busybox, ['--list'], { encoding: 'utf8' }).trim().split('\n');
  for (const applet of applets) symlinkSync(busybox, join(bin, applet));
  const wrap = (script) => sh`export DROVER_TMP PATH=${bin}; ${join(bin, 'sh')} -c ${script.text}`;
  return {
    read: (script, options) => target.read(wrap(script), options),
    change: (script, options) => target.change(wrap(script), options),
    download: (script, openSink) => target.download(wrap(script), openSink),
  };
}

export async function openHost(userland = 'GNU') {
  const { target: local, close } = await localTarget();
  after(close);
  const inner = userland === 'BusyBox' ? underBusybox(local) : local;
  const calls = [];
  const counted =
    (name) =>
    (...args) => {
      calls.push(name);
      return inner[name](...args);
    };
  const target = { isLocal: false, read: counted('read'), change: counted('change'), download: counted('download') };

  /** A new folder, filled by a shell script. `$D` in a task's text stands for it. */
  return function sandbox(setup = '') {
    const folder = mkdtempSync(join(scratch, 'case-'));
    const shell = (source) => execFileSync('sh', ['-ec', source], { cwd: folder, encoding: 'utf8' });
    shell(setup);
    const fill = (args) =>
      Object.fromEntries(
        Object.entries(args).map(([name, value]) => [
          name,
          typeof value === 'string' ? value.replace('$D', folder) : value,
        ]),
      );
    const run = (name, args, options = {}) => runModule(name, fill(args), { target, folder, ...options });
    const loop = async (name, items, options = {}) => {
      const module = await (fileModules[name] ?? fileModules[`ansible.builtin.${name}`])();
      return runLoop(module, items.map(fill), { target, folder, ...options });
    };
    const state = () => shell("find . -mindepth 1 -printf '%p %y %m %s %T@ %l\\n' | sort");
    calls.length = 0;
    return { folder, shell, run, loop, state, target, calls };
  };
}
