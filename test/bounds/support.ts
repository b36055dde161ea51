import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { project } from '../support/cli.ts';

const notePeak = `process.on('exit', () => require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

/** A project whose play.yml runs these tasks on `hosts` names for the local connection. */
export function localPlay(tasks, { hosts = 1, files = {} } = {}) {
  const play = [{ hosts: 'all', gather_facts: false, tasks }];
  const made = project({
    ...files,
    'play.yml': JSON.stringify(play),
    'peak.cjs': notePeak,
    hosts: `n[1:${hosts}] ansible_connection=local\n`,
  });
  const args = ['playbook', '-i', 'hosts', 'play.yml'];
  async function measure() {
    const ended = await made.drover(args, { env: { NODE_OPTIONS: '--require ./peak.cjs' } });
    return { ...ended, peakMegabytes: Number(readFileSync(join(made.cwd, 'peak'), 'utf8')) / 1024 };
  }
  return { ...made, args, measure };
}
