import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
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
  return withTools(target, bin);
}

function withTools(target, bin) {
  const wrap = (script) => sh`export DROVER_TMP PATH=${bin}; ${join(bin, 'sh')} -c ${script.text}`;
  return {
    read: (script, options) => target.read(wrap(script), options),
    change: (script, options) => target.change(wrap(script), options),
    download: (script, openSink) => target.download(wrap(script), openSink),
  };
}

/**
 * Tools that refuse what the BSDs' manuals do not list, and a PATH without those that macOS lacks. Python is there.
 * It is stricter than any one system: `find` is missing too, and `head` is OpenBSD's.
 */
function underOtherTools(target, hasPython) {
  const bin = mkdtempSync(join(scratch, 'other-'));
  const refused = {
    stat: '-c',
    readlink: '-f',
    date: '-d',
    touch: '@*',
    head: '-c',
    cp: '--?*',
    tar: '--?*',
    getent: '--',
  };
  const isMissing = (name) =>
    /^(find|flock|perl|lsattr|chattr|gtar|sha\d+sum|md5sum)$/.test(name) || name.startsWith('python');
  for (const name of readdirSync('/usr/bin').filter((name) => !isMissing(name))) {
    const refusal = `for word do case $word in --exclude=*) ;; ${refused[name]}) echo "${name}: illegal option" >&2; exit 1;; esac; done`;
    if (refused[name])
      writeFileSync(join(bin, name), `#!/bin/sh\n${refusal}\nexec /usr/bin/${name} "$@"\n`, { mode: 0o755 });
    else symlinkSync(join('/usr/bin', name), join(bin, name));
  }
  if (hasPython) symlinkSync('/usr/bin/python3', join(bin, 'python3'));
  return withTools(target, bin);
}

const userlands = {
  GNU: (target) => target,
  BusyBox: underBusybox,
  other: (target) => underOtherTools(target, true),
  'other, without Python': (target) => underOtherTools(target, false),
};

export async function openHost(userland = 'GNU') {
  const { target: local, close } = await localTarget();
  after(close);
  const inner = userlands[userland](local);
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
