import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { project } from '../support/cli.ts';

// Each program is a script that records how it was called, and runs the command at the end of that line here.
const recorder = `#!/bin/sh
case " $* " in
  *' version '*) echo "'27.0.1'"; exit;;
  *' inspect '*) echo root; exit;;
  *' config get '*) exit;;
esac
{ printf %s "\${0##*/}"; printf ' [%s]' "$@" | tr '\\n' ' '; echo " MARK=$MARK"; } >>"$RECORD"
for command; do :; done
exec sh -c "$command"
`;
const programs = ['docker', 'podman', 'kubectl', 'lxc', 'incus'];

const hosts = {
  docker: { ansible_connection: 'docker', ansible_docker_host: 'own' },
  dockerful: {
    ansible_connection: 'community.docker.docker',
    ansible_host: 'box',
    ansible_user: 'app',
    ansible_docker_extra_args: '--context far',
    ansible_docker_extra_env: { A: 'b c' },
    ansible_docker_working_dir: '/w',
    ansible_docker_privileged: true,
  },
  dockerold: { ansible_connection: 'community.general.docker' },
  podman: { ansible_connection: 'podman' },
  podmanful: {
    ansible_connection: 'containers.podman.podman',
    ansible_host: 'box',
    ansible_podman_host: 'unread',
    ansible_user: 'app',
    ansible_podman_extra_args: "--root '/a b'",
    ansible_podman_extra_env: { A: 'b c' },
    ansible_podman_working_directory: '/w',
  },
  kubectl: { ansible_connection: 'kubectl', ansible_host: 'other', ansible_kubectl_validate_certs: true },
  kubectlful: {
    ansible_connection: 'kubernetes.core.kubectl',
    ...Object.fromEntries(
      'pod container namespace kubeconfig context host token username password client_cert client_key ca_cert'
        .split(' ')
        .map((option) => [`ansible_kubectl_${option}`, `the ${option}`]),
    ),
    ansible_kubectl_extra_args: '--v 2',
    ansible_kubectl_validate_certs: false,
    ansible_kubectl_local_env_vars: { MARK: 'x' },
  },
  lxd: { ansible_connection: 'lxd', ansible_lxd_host: 'own' },
  'lxd.example': {
    ansible_connection: 'community.general.lxd',
    ansible_user: 'app',
    ansible_lxd_remote: 'far',
    ansible_lxd_project: 'shop',
    ansible_lxd_executable: '/bin/bash',
  },
  incus: { ansible_connection: 'community.general.incus', ansible_incus_host: 'own' },
  'incus.example': {
    ansible_connection: 'community.general.incus',
    ansible_user: 'app',
    ansible_incus_project: 'shop',
  },
};

test("containers are entered with the words that Ansible's plugins use", async () => {
  const { cwd, home, drover } = project({
    'hosts.json': JSON.stringify({ all: { hosts } }),
    'ansible.cfg': '[docker_connection]\nworking_dir = /from/config\n',
    ...Object.fromEntries(programs.map((name) => [`bin/${name}`, recorder])),
  });
  for (const name of programs) chmodSync(join(cwd, 'bin', name), 0o755);
  const env = { PATH: `${cwd}/bin:${process.env.PATH}`, RECORD: join(cwd, 'record'), K8S_AUTH_CONTEXT: 'from-env' };
  const words = ['all', '-i', 'hosts.json', '-f', '1', '-m', 'raw', '-a', 'true'];
  function prefixes() {
    const lines = readFileSync(env.RECORD, 'utf8').trim().split('\n');
    rmSync(env.RECORD);
    // Ansible's podman plugin splits the command itself, and opens standard input only when it has some.
    const cut = (line) => line.replace(/ \[(true|echo drover-|exec ).*\]/, '');
    const alike = (line) => (line.startsWith('podman') ? line.replace(/ \[-i\]| \[\/bin\/sh\] \[-c\]/g, '') : line);
    return [...new Set(lines.map(cut).map(alike))].sort();
  }

  await promisify(execFile)('ansible', words, { cwd, env: { ...env, HOME: home, LC_ALL: 'C.UTF-8' } });
  const expected = prefixes();
  const { status, stdout, stderr } = await drover(['run', ...words], { env });
  assert.equal(status, 0, stdout + stderr);
  assert.equal(expected.length, Object.keys(hosts).length);
  assert.deepEqual(prefixes(), expected);
});

test('a container that is not there is unreachable, also under become', async () => {
  const { cwd, drover } = project({ 'bin/docker': '#!/bin/sh\necho "No such container: gone" >&2; exit 1\n' });
  chmodSync(join(cwd, 'bin/docker'), 0o755);
  const env = { PATH: `${cwd}/bin:${process.env.PATH}` };
  const { status, stdout } = await drover(['run', 'all', '-i', 'gone,', '-c', 'docker', '-b', '-a', 'true'], { env });
  assert.equal(status, 4);
  assert.match(stdout, /Failed to connect to gone via docker: No such container: gone/);
});
