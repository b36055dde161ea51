import { guarded, outputGuard, sha1Of } from '../../shared/host/guard.ts';
import { defineModule } from '../../shared/modules/define.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { sh } from '../../shared/transport/script.ts';
import { replyOf } from '../support/memory-host.ts';

// A host's lines as one text that is read, edited and written whole, through the real harness and guard.

const enlist = defineModule({
  name: 'enlist',
  options: { line: { required: true } },
  async plan({ line }, { target }) {
    const { stdout } = await target.read(sh`print-text`);
    const write = { script: sh`write-text ${`${stdout}${line},`}` };
    return { work: () => ({ commands: guarded([outputGuard('text', sh`print-text`, stdout)], [write]) }) };
  },
});
nativeModules.set('ansible.builtin.enlist', async () => enlist);

const textOf = (lines) => lines.map((line) => `${line},`).join('');

/** Undefined for a script of another module. Without the lock, time passes between the comparison and the write. */
export function runEdit(script, lines, scheduler) {
  if (script === 'print-text') return replyOf(textOf(lines));
  const written = /write-text '([^']*)'/.exec(script)?.[1];
  if (written === undefined) return undefined;
  const [, mark] = /^_mark=(.*)$/m.exec(script);
  const commands = script.split('; ended');
  const endedWell = (count) => replyOf(`\x1e${mark}\x1f  0`.repeat(count + 1));
  const expected = /case \$sum in '(\w+)'/.exec(script)?.[1];
  if (expected && expected !== sha1Of(Buffer.from(textOf(lines)))) {
    return { ...endedWell(commands.findIndex((command) => command.includes(expected))), rc: 75 };
  }
  const write = () => {
    lines.splice(0, lines.length, ...written.split(',').slice(0, -1));
    return endedWell(commands.length - 1);
  };
  if (script.includes('-n 9; do')) return write();
  return new Promise((resolve) => scheduler.after(scheduler.between(1, 20), () => resolve(write())));
}
