import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { droverBin, project } from '../support/cli.ts';
import { startFleet } from '../support/fleet.ts';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const folder = pathOf('../conformance/plugins');
/** Starting Python takes seconds in each function, so these stand for the rest. */
const cases = ['action-waits-for-other-hosts', 'role-action-with-own-module'];

test("plugins give Ansible's results on the local stack, with one host for each executor", async (t) => {
  const fleet = await startFleet('pythonstack', { hosts: 3 });
  t.after(fleet.stop);
  const { root, run } = project({}, { fleet });
  const conform = [
    process.execPath,
    pathOf('../fleet/conform.mjs'),
    '--fleet',
    fleet.name,
    '--scratch',
    join(root, 'cases'),
  ];
  const command = [
    ...conform,
    '--with',
    `${process.execPath} ${droverBin} playbook`,
    ...cases.map((name) => join(folder, name)),
  ];
  const stack = ['--hosts-per-executor', '1', '--ssh-key', join(fleet.folder, 'key')];
  const { status, stdout, stderr } = await run(command, { stack }).ended;
  assert.equal(status, 0, stdout + stderr);
});
