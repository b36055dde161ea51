import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { droverBin, localStack, project, start } from '../support/cli.ts';
import { fleetTool, prefixed } from '../support/fleet.ts';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** One test for each group of recorded cases, all with one DROVER_HOME. `stack` holds the options of test/local-stack. */
export function conform(label, runs) {
  const fleet = prefixed(label);
  after(() => start([fleetTool, 'down', fleet]).ended);
  const env = { ...process.env, DROVER_HOME: project({}).home };
  for (const { group, stack } of runs) {
    test(`${group} gives Ansible's results ${stack ? `on the local stack ${stack.join(' ')}` : 'embedded'}`, async () => {
      const command = [...(stack ? [localStack, ...stack] : []), process.execPath, droverBin, 'playbook'].join(' ');
      const args = ['--fleet', fleet, '--with', command, pathOf(`../conformance/${group}`)];
      const { status, stdout, stderr } = await start([process.execPath, pathOf('../fleet/conform.mjs'), ...args], {
        env,
      }).ended;
      assert.equal(status, 0, stdout + stderr);
    });
  }
}
