import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { droverBin, localStack, project, start } from '../support/cli.ts';
import { fleetTool, startFleet } from '../support/fleet.ts';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Keeps a local stack running in the fleet's network until the test ends. Gives the environment that leads to it. */
async function openStack(context, fleet, options) {
  const waiter = [process.execPath, '-e', 'console.log(JSON.stringify(process.env)); process.stdin.resume()'];
  const words = ['run', fleet.name, localStack, '--ssh-key', join(fleet.folder, 'key'), ...options, ...waiter];
  const stack = spawn(fleetTool, words, { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(stack, 'close');
  context.after(() => stack.stdin.end() && closed);
  for await (const line of createInterface(stack.stdout)) return JSON.parse(line);
  throw new Error('The local stack did not start.');
}

/** One test for each group of recorded cases, which share one store. `stack` holds the options of test/local-stack. */
export async function conform(label, runs) {
  const fleet = await startFleet(label, { hosts: 3, systemd: true });
  after(() => fleet.stop());
  const { home } = project({});
  for (const { group, stack } of runs) {
    test(`${group} gives Ansible's results ${stack ? `on the local stack ${stack.join(' ')}` : 'embedded'}`, async (context) => {
      const env = { ...(stack ? await openStack(context, fleet, stack) : process.env), DROVER_HOME: home };
      const command = [process.execPath, droverBin, 'playbook'].join(' ');
      const args = ['--fleet', fleet.name, '--with', command, pathOf(`../conformance/${group}`)];
      const { status, stdout, stderr } = await start([process.execPath, pathOf('../fleet/conform.mjs'), ...args], {
        env,
      }).ended;
      assert.equal(status, 0, stdout + stderr);
    });
  }
}
