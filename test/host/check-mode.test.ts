import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { defineAction } from '../../shared/modules/define.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { sh } from '../../shared/transport/script.ts';
import { play, project, runProject } from '../playbook/harness.ts';

const forgetful = defineAction({
  name: 'ping',
  options: {},
  supportsCheckMode: true,
  run: async (_args, { target }) => ({ rc: (await target.change(sh`touch changed`)).rc }),
});
nativeModules.set('ansible.builtin.ping', async () => forgetful);

for (const [title, checkMode, keyword, isStopped] of [
  ['under --check', true, '', true],
  ['under check_mode: true', false, ', check_mode: true', true],
  ['with check_mode: false under --check', true, ', check_mode: false', false],
]) {
  test(`a module that forgets check mode is ${isStopped ? '' : 'not '}stopped ${title}`, async () => {
    const options = project({ 'play.yml': play([`ping: {}${keyword}`]) }, { settings: { checkMode } });
    const { results } = await runProject(options);
    assert.equal(existsSync(join(options.cwd, 'changed')), !isStopped);
    assert.equal(results[0].status, isStopped ? 'failed' : 'ok');
    if (isStopped) assert.match(results[0].result.get('msg'), /tried to change the host in check mode/);
  });
}
