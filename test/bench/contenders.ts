import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const droverFile = join(resolve(process.env.DROVER_DIST ?? join(root, 'dist')), 'drover.cjs');

export interface Track {
  readonly workload: string;
  readonly hosts: number;
  /** The fleet's folder. */
  readonly folder: string;
}

export interface Command {
  /** Starts what the timed command needs, and is not timed itself. */
  readonly around?: readonly string[];
  readonly timed: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

const play = ({ folder }: Track) => ['-i', join(folder, 'inventory.ini'), 'play.yml'];
const ansible = (track: Track) => ['/usr/bin/ansible-playbook', '-f', '20', ...play(track)];
const drover = (track: Track) => [process.execPath, droverFile, 'playbook', ...play(track)];
const bareSsh = ({ workload, folder, hosts }: Track) => [
  process.execPath,
  join(root, 'test/bench/bare-ssh.cjs'),
  workload,
  folder,
  String(hosts),
];

function onStack(track: Track, ...flags: string[]): Command {
  const stack = [process.execPath, join(root, 'test/local-stack'), '--ssh-key', join(track.folder, 'key'), ...flags];
  // The pause lets the functions load, as they have on a stack that is in use.
  return { around: [...stack, 'sh', '-c', 'sleep 1; exec "$@"', 'sh'], timed: drover(track) };
}

function throughSessions(track: Track): Command {
  const standIn = [join(root, 'test/support/instances.ts'), basename(track.folder)];
  const variables = {
    ansible_connection: 'aws_ssm',
    ansible_aws_ssm_instance_id: "i-{{ '%017d' % inventory_hostname[1:] | int }}",
    ansible_ssh_common_args: '-o KexAlgorithms=curve25519-sha256 -o StrictHostKeyChecking=no',
    ansible_ssh_private_key_file: join(track.folder, 'key'),
  };
  return {
    around: [process.execPath, '--import', import.meta.resolve('tsx'), ...standIn],
    timed: [...drover(track), '-e', JSON.stringify(variables)],
  };
}

/** Where each host has its own copy of a manifest and its modules, which Puppet need not fetch. */
export const workloadOnHost = '/srv/workload';

function puppetEverywhere({ folder, hosts }: Track): string[] {
  const apply = `sudo puppet apply ${workloadOnHost}/site.pp --modulepath ${workloadOnHost}/modules`;
  return [
    'sh',
    '-c',
    'seq -f h%g "$0" | xargs -P 0 -I HOST ssh -F "$1" HOST "$2"',
    String(hosts),
    join(folder, 'ssh_config'),
    apply,
  ];
}

export const contenders = {
  puppet: (track) => ({ timed: puppetEverywhere(track) }),
  apply: ({ folder }) => ({
    timed: [process.execPath, droverFile, 'apply', 'site.pp', '-i', join(folder, 'inventory.ini'), '--become'],
  }),
  ansible: (track) => ({ timed: ansible(track), env: { ANSIBLE_PIPELINING: 'true' } }),
  mitogen: (track) => ({ timed: ansible(track), env: { ANSIBLE_STRATEGY: 'mitogen_linear' } }),
  bare: (track) => ({ timed: bareSsh(track) }),
  'bare-sh': (track) => ({ timed: [...bareSsh(track), 'own-shell'] }),
  drover: (track) => ({ timed: drover(track) }),
  sessions: throughSessions,
  stack: (track) => onStack(track),
  singles: (track) => onStack(track, '--hosts-per-executor', '1'),
  slices: (track) => onStack(track, '--hosts-per-executor', String(track.hosts / 2)),
} satisfies Record<string, (track: Track) => Command>;

export type Contender = keyof typeof contenders;
