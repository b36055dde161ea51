import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { DroverError } from '../../utilities/diagnostic.ts';
import { splitWords } from '../../utilities/words.ts';
import type { ConnectionSettings } from '../api.ts';
import type { OptionReader } from '../option-reader.ts';

// Ansible's connection plugins that only put words in front of a command.

interface Approach {
  readonly name: string;
  readonly user?: string | undefined;
  /** The program, and its options that say on which machine or cluster the name is. */
  readonly program: readonly string[];
  /** The words from there up to the shell. */
  readonly entry: readonly string[];
  readonly shell?: string | undefined;
  /** Parts of `entry` that tell apart hosts of one name. */
  readonly part?: string | undefined;
  /** Options that hold no part of the address, and may change while the host stays the same. */
  readonly credentials?: readonly string[];
  readonly env?: readonly (readonly [string, string])[];
}

type Plugin = (read: OptionReader, host: string, remoteUser: string | undefined) => Approach;

const valued = (flag: string, value: string | undefined): string[] => (value ? [flag, value] : []);
const assignments = (flag: string, pairs: readonly (readonly [string, string])[]): string[] =>
  pairs.flatMap(([name, value]) => [flag, `${name}=${value}`]);

const docker: Plugin = (read, host, remoteUser) => {
  const name = read.text('ansible_docker_host ansible_host') || host;
  const user = read.text('ansible_docker_user ansible_user') ?? remoteUser;
  const extra = read.text('ansible_docker_extra_args docker_connection.extra_cli_args') ?? '';
  const folder = read.text('ansible_docker_working_dir ANSIBLE_DOCKER_WORKING_DIR docker_connection.working_dir');
  const isPrivileged = read.flag('ansible_docker_privileged ANSIBLE_DOCKER_PRIVILEGED docker_connection.privileged');
  const options = [
    ...valued('-u', user),
    ...assignments('-e', read.pairs('ansible_docker_extra_env')),
    ...valued('-w', folder),
    ...(isPrivileged ? ['--privileged'] : []),
  ];
  return { name, user, program: ['docker', ...splitWords(extra)], entry: ['exec', ...options, '-i', name] };
};

const podman: Plugin = (read, host, remoteUser) => {
  // Ansible documents ansible_podman_host too, but does not read it.
  const name = read.text('ansible_host') || host;
  const user = read.text('ansible_user') ?? remoteUser;
  const escalation = read.text('ansible_podman_privilege_escalation') ?? 'auto';
  if (escalation !== 'auto' && escalation !== 'none') {
    throw new DroverError(`ansible_podman_privilege_escalation (${escalation}) is not supported.`, {
      remedy: 'Use become.',
    });
  }
  const program = read.text('ansible_podman_executable ANSIBLE_PODMAN_EXECUTABLE defaults.podman_executable');
  const extra = read.text('ansible_podman_extra_args ANSIBLE_PODMAN_EXTRA_ARGS defaults.podman_extra_args') ?? '';
  const options = [
    ...valued('--user', user),
    ...assignments('--env', read.pairs('ansible_podman_extra_env')),
    ...valued('--workdir', read.text('ansible_podman_working_directory')),
  ];
  return { name, user, program: [program || 'podman', ...splitWords(extra)], entry: ['exec', '-i', ...options, name] };
};

const kubectl: Plugin = (read, host) => {
  const name = read.text('ansible_kubectl_pod K8S_AUTH_POD') || read.text('ansible_host') || host;
  const option = (flag: string, places: string) => valued(flag, read.text(places));
  const verifies = read.flag('ansible_kubectl_validate_certs ansible_kubectl_verify_ssl K8S_AUTH_VERIFY_SSL');
  const container = read.text('ansible_kubectl_container K8S_AUTH_CONTAINER');
  const cluster = [
    ...option('-n', 'ansible_kubectl_namespace K8S_AUTH_NAMESPACE'),
    ...option('--kubeconfig', 'ansible_kubectl_config ansible_kubectl_kubeconfig K8S_AUTH_KUBECONFIG'),
    ...option('--context', 'ansible_kubectl_context K8S_AUTH_CONTEXT'),
    ...option('--server', 'ansible_kubectl_server ansible_kubectl_host K8S_AUTH_SERVER K8S_AUTH_HOST'),
  ];
  const credentials = [
    ...option('--username', 'ansible_kubectl_user ansible_kubectl_username K8S_AUTH_USERNAME'),
    ...option('--password', 'ansible_kubectl_password K8S_AUTH_PASSWORD'),
    ...option('--token', 'ansible_kubectl_api_key ansible_kubectl_token K8S_AUTH_API_KEY K8S_AUTH_TOKEN'),
    ...option('--client-certificate', 'ansible_kubectl_client_cert ansible_kubectl_cert_file K8S_AUTH_CERT_FILE'),
    ...option('--client-key', 'ansible_kubectl_client_key ansible_kubectl_key_file K8S_AUTH_KEY_FILE'),
    ...option('--certificate-authority', 'ansible_kubectl_ca_cert ansible_kubectl_ssl_ca_cert K8S_AUTH_SSL_CA_CERT'),
    ...(verifies === undefined ? [] : [`--insecure-skip-tls-verify=${!verifies}`]),
  ];
  const extra = splitWords(read.text('ansible_kubectl_extra_args K8S_AUTH_EXTRA_ARGS') ?? '');
  return {
    name,
    program: ['kubectl', ...cluster, ...credentials, ...extra],
    credentials,
    part: container,
    entry: ['exec', '-i', name, ...valued('-c', container), '--'],
    env: read.pairs('ansible_kubectl_local_env_vars'),
  };
};

const chroot: Plugin = (read, host) => {
  const name = posix.normalize(read.text('ansible_host') || host).replace(/(?<=.)\/$/, '');
  const skipsCheck = read.flag(
    'ansible_chroot_disable_root_check ANSIBLE_CHROOT_DISABLE_ROOT_CHECK chroot_connection.disable_root_check',
  );
  if (!skipsCheck && process.geteuid?.() !== 0) {
    throw new DroverError('The chroot connection needs root.', {
      remedy: 'Run Drover as root, or set ansible_chroot_disable_root_check.',
    });
  }
  const program = read.text('ansible_chroot_exe ANSIBLE_CHROOT_EXE chroot_connection.exe') || 'chroot';
  return { name, program: [program], entry: [name] };
};

const instances =
  (plugin: string, program: string, defaultProject?: string): Plugin =>
  (read, host, remoteUser) => {
    // An instance's name has no dot, so the rest is taken for a domain.
    const [name = ''] = (read.text(`ansible_${plugin}_host ansible_host`) || host).split('.');
    const user = (read.text('ansible_user') ?? remoteUser) || 'root';
    const remote = read.text(`ansible_${plugin}_remote`) || 'local';
    const su = user === 'root' ? [] : [read.text(`${plugin}_become_method`) || '/bin/su', user, '-c'];
    return {
      name,
      user,
      program: [program, ...valued('--project', read.text(`ansible_${plugin}_project`) ?? defaultProject)],
      part: remote,
      entry: ['exec', `${remote}:${name}`, '--', ...su],
      shell: read.text(`ansible_${plugin}_executable`),
    };
  };

/** By the plugin's full name. */
export const execPlugins: Readonly<Record<string, Plugin>> = {
  'community.docker.docker': docker,
  'containers.podman.podman': podman,
  'kubernetes.core.kubectl': kubectl,
  'community.general.chroot': chroot,
  'community.general.lxd': instances('lxd', 'lxc'),
  'community.general.incus': instances('incus', 'incus', 'default'),
};

export function execSettings(plugin: string, approach: Approach, timeoutSeconds: number): ConnectionSettings {
  const { name, user, program, entry, part, credentials = [], env = [] } = approach;
  if (name.startsWith('-')) throw new DroverError(`"${name}" cannot be the name of a host.`);
  const address = JSON.stringify([program.filter((word) => !credentials.includes(word)), part, env]);
  const isChroot = plugin === 'chroot';
  return {
    kind: 'exec',
    host: `${name} (${plugin} ${createHash('sha256').update(address).digest('hex').slice(0, 8)})`,
    user: user || undefined,
    exec: { plugin, name, prefix: [...program, ...entry, approach.shell || '/bin/sh', '-c'], env },
    // A later task may pack the folder or unmount it.
    leavesAfterTask: isChroot,
    // An image that is made of the container leaves this folder out.
    remoteTmp: isChroot ? undefined : '/dev/shm',
    sshArguments: [],
    hostKeyChecking: true,
    timeoutSeconds,
  };
}
