import { createHash } from 'node:crypto';
import { coverKernel, uncoverKernel } from '../support/kernel-stand-in.ts';

/** How large an input is. `dir` is its folder on the host, and `name` that on the controller. */
export interface Size {
  readonly name: string;
  readonly dir: string;
  readonly lines: number;
  readonly files: number;
  readonly items: number;
  readonly entries: number;
  readonly resources: number;
  readonly tasks: number;
  /** Of names in AWS, and of hosts that ask for them. */
  readonly crowd: number;
}

export const sizes: readonly Size[] = [
  { name: 'small', dir: '/srv/small', lines: 20, files: 5, items: 2, entries: 2, resources: 5, tasks: 5, crowd: 1 },
  {
    name: 'large',
    dir: '/srv/large',
    lines: 200_000,
    files: 5000,
    items: 200,
    entries: 1000,
    resources: 500,
    tasks: 5000,
    crowd: 100,
  },
];

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

const keyStart = 'AAAAC3NzaC1lZDI1NTE5AAAAIA';
export const publicKey = (seed: string | number) =>
  `ssh-ed25519 ${keyStart}${createHash('sha256').update(String(seed)).digest('base64').slice(0, 42)}`;

type Row = (size: Size) => object;
/** `count` is for modules whose every item starts a slow program. */
const looped = ({ items }: Size, task: object, most = items) => ({
  ...task,
  loop: times(Math.min(items, most), String),
});
const packages = ({ items }: Size) => ['bash', 'cron', 'curl', 'git', 'sudo', 'tar', 'acl', 'sed'].slice(0, items);

export const rpmNames = (group: string, count: number) => times(count, (n) => `${group}${n}`);
export const mostLoopedRpms = 20;
export const cloudNames = ({ name, crowd }: Size) => times(crowd, (n) => `/${name}/${n}`);

export const hostServer = 'http://127.0.0.1:8099';

/** A row's name starts with the name of its module. */
export const moduleRows: Record<string, Row> = {
  ping: (s) => looped(s, { ping: {} }),
  command: (s) => ({ command: `cat ${s.dir}/text` }),
  'command loop': (s) => looped(s, { command: { cmd: `touch ${s.dir}/c{{ item }}`, creates: `${s.dir}/c{{ item }}` } }),
  shell: (s) => looped(s, { shell: 'echo {{ item }}' }),
  raw: (s) => ({ raw: `cat ${s.dir}/text` }),
  script: (s) => ({ script: `${s.name}/script.sh` }),
  async_status: (s) => ({
    block: [
      { command: `cat ${s.dir}/text`, async: 60, poll: 0, register: 'job' },
      {
        async_status: { jid: '{{ job.ansible_job_id }}' },
        register: 'end',
        until: 'end.finished',
        retries: 50,
        delay: 0.1,
      },
    ],
  }),
  setup: (s) => ({ setup: { gather_subset: s.name === 'small' ? 'min' : 'all' } }),
  gather_facts: (s) => ({ gather_facts: { gather_subset: s.name === 'small' ? 'min' : 'all' } }),
  lineinfile: (s) => ({ lineinfile: { path: `${s.dir}/edited`, regexp: '^key7 ', line: 'key7 = new' } }),
  'lineinfile loop': (s) =>
    looped(s, { lineinfile: { path: `${s.dir}/short`, create: true, regexp: '^k{{ item }}=', line: 'k{{ item }}=1' } }),
  'lineinfile long loop': (s) =>
    looped(
      s,
      { lineinfile: { path: `${s.dir}/edited`, regexp: '^key1{{ item }} ', line: 'key1{{ item }} = new' } },
      10,
    ),
  blockinfile: (s) => ({ blockinfile: { path: `${s.dir}/edited`, block: 'a = 1', insertafter: '^key9 ' } }),
  replace: (s) => ({ replace: { path: `${s.dir}/edited`, regexp: '= value(\\d+)$', replace: '= v\\1' } }),
  ini_file: (s) => ({ ini_file: { path: `${s.dir}/edited`, section: 'main', option: 'key8', value: 'new' } }),
  copy: (s) => ({ copy: { src: `${s.name}/text`, dest: `${s.dir}/copied` } }),
  'copy tree': (s) => ({ copy: { src: `${s.name}/tree/`, dest: `${s.dir}/copied-tree/` } }),
  'copy remote tree': (s) => ({ copy: { src: `${s.dir}/tree/`, dest: `${s.dir}/remote-tree/`, remote_src: true } }),
  'copy loop': (s) => looped(s, { copy: { content: '{{ item }}', dest: `${s.dir}/copy{{ item }}`, mode: '0640' } }),
  template: (s) => ({ template: { src: `${s.name}/long.j2`, dest: `${s.dir}/rendered` } }),
  'template loop': (s) => looped(s, { template: { src: 'small/long.j2', dest: `${s.dir}/rendered{{ item }}` } }),
  'file tree': (s) => ({ file: { path: `${s.dir}/tree`, recurse: true, owner: 'ops', mode: 'u=rwX,g=rX,o=' } }),
  'file loop': (s) => looped(s, { file: { path: `${s.dir}/folder{{ item }}`, state: 'directory', mode: '0750' } }),
  find: (s) => ({ find: { paths: `${s.dir}/tree`, recurse: true } }),
  'find contains': (s) => ({ find: { paths: `${s.dir}/tree`, recurse: true, contains: 'file 1', get_checksum: true } }),
  stat: (s) => looped(s, { stat: { path: `${s.dir}/script.sh` } }),
  slurp: (s) => ({ slurp: { src: `${s.dir}/text` } }),
  fetch: (s) => ({ fetch: { src: `${s.dir}/text`, dest: 'fetched' } }),
  synchronize: (s) => ({ synchronize: { src: `${s.name}/tree/`, dest: `${s.dir}/synchronized`, delete: true } }),
  tempfile: (s) => looped(s, { tempfile: {} }),
  assemble: (s) => ({ assemble: { src: `${s.dir}/tree/0`, dest: `${s.dir}/assembled` } }),
  unarchive: (s) => ({ unarchive: { src: `${s.name}/tree.tgz`, dest: `${s.dir}/unpacked` } }),
  get_url: (s) => ({ get_url: { url: `${hostServer}/${s.name}/text`, dest: `${s.dir}/downloaded` } }),
  uri: (s) => ({ uri: { url: `${hostServer}/${s.name}/text`, return_content: true } }),
  git: (s) => ({ git: { repo: `${s.dir}/repository`, dest: `${s.dir}/clone` } }),
  apt: (s) => ({ apt: { name: [...packages(s), s.name === 'small' ? 'hello' : 'tree'] } }),
  package: (s) => ({ package: { name: '{{ item }}' }, loop: packages(s) }),
  dnf: (s) => ({ dnf: { name: rpmNames(`${s.name}-listed`, s.entries) } }),
  'dnf latest': (s) => ({ dnf: { name: rpmNames(`${s.name}-listed`, s.entries), state: 'latest' } }),
  'dnf loop': (s) => ({
    dnf: { name: '{{ item }}' },
    loop: rpmNames(`${s.name}-looped`, Math.min(s.items, mostLoopedRpms)),
  }),
  'dnf removal': (s) => ({
    dnf: { name: rpmNames(`${s.name}-listed`, Math.min(s.items, s.entries)), state: 'absent' },
  }),
  dnf5: (s) => ({ dnf5: { name: rpmNames(`${s.name}-fifth`, s.entries) } }),
  package_facts: () => ({ package_facts: {} }),
  apt_repository: (s) =>
    looped(
      s,
      { apt_repository: { repo: `deb file:/srv/apt ${s.name}{{ item }}/`, filename: s.name, update_cache: false } },
      20,
    ),
  debconf: (s) =>
    looped(s, { debconf: { name: s.name, question: `${s.name}/q{{ item }}`, value: 'a', vtype: 'string' } }, 5),
  dpkg_selections: (s) => ({ dpkg_selections: { name: '{{ item }}', selection: 'hold' }, loop: packages(s) }),
  cron: (s) => ({ cron: { name: 'new', job: 'true', special_time: 'yearly', cron_file: s.name, user: 'root' } }),
  'cron loop': (s) => looped(s, { cron: { name: `${s.name}{{ item }}`, job: 'true', special_time: 'yearly' } }),
  authorized_key: (s) => ({
    authorized_key: { user: 'root', path: `${s.dir}/keys/all`, key: times(s.entries, publicKey).join('\n') },
  }),
  'authorized_key loop': (s) => ({
    authorized_key: { user: 'root', path: `${s.dir}/keys/each`, key: '{{ item }}' },
    loop: times(s.items, publicKey),
  }),
  known_hosts: (s) => ({ known_hosts: { name: 'new', key: `new ${publicKey('new')}`, path: `${s.dir}/known_hosts` } }),
  getent: (s) => looped(s, { getent: { database: 'passwd' } }),
  group: (s) => looped(s, { group: { name: `g${s.name}{{ item }}` } }, 50),
  user: (s) => looped(s, { user: { name: `u${s.name}{{ item }}`, groups: 'users' } }, 50),
  hostname: (s) => ({ hostname: { name: s.name } }),
  locale_gen: (s) => ({ locale_gen: { name: 'C.UTF-8', state: s.name === 'small' ? 'present' : 'absent' } }),
  // Two of its round trips are for the stand-in, which must not outlast the row.
  modprobe: (s) => ({
    block: [{ raw: coverKernel }, looped(s, { modprobe: { name: `${s.name}{{ item }}`, persistent: 'present' } }, 50)],
    always: [{ raw: uncoverKernel }],
  }),
  mount: (s) =>
    looped(
      s,
      {
        mount: {
          path: `${s.dir}/m{{ item }}`,
          src: 'none',
          fstype: 'tmpfs',
          state: 'present',
          fstab: `${s.dir}/fstab`,
        },
      },
      50,
    ),
  sysctl: (s) =>
    looped(s, { sysctl: { name: 'bench.k{{ item }}', value: '1', sysctl_file: `${s.dir}/sysctl`, reload: false } }, 50),
  service: (s) => looped(s, { service: { name: 'cron', state: 'started', enabled: true } }, 20),
  systemd: (s) => looped(s, { systemd: { name: 'cron', state: 'started' } }, 20),
  systemd_service: (s) => looped(s, { systemd_service: { name: 'cron', enabled: true } }, 20),
  service_facts: () => ({ service_facts: {} }),
  wait_for: (s) => ({ wait_for: { path: `${s.dir}/text`, search_regex: `^key${s.lines - 1} ` } }),
  'wait_for in vain': (s) => ({
    wait_for: { path: `${s.dir}/text`, search_regex: 'never', timeout: 3 },
    failed_when: false,
  }),
  wait_for_connection: () => ({ wait_for_connection: {} }),
};

const each = (count: number, call: string) => `{% for i in range(${count}) %}{{ ${call} }}{% endfor %}`;
const once = (call: string) => `{{ query(${call}) | length }}`;
const numbers = (count: number) => `range(${count}) | list`;
export const allAtOnce = (lookup: string) => (s: Size) =>
  once(`'amazon.aws.${lookup}', *${JSON.stringify(cloudNames(s))}`);
const oneByOne = (lookup: string) => (s: Size) => each(s.crowd, `lookup('amazon.aws.${lookup}', '/${s.name}/' ~ i)`);
const square = (s: Size) => times(2, () => numbers(s.items)).join(', ');

/** Templates, by the name of their lookup. */
export const lookupRows: Record<string, (size: Size) => string> = {
  pipe: (s) => each(s.items, "lookup('pipe', 'echo ' ~ i)"),
  lines: (s) => once(`'lines', 'cat ${s.name}/text'`),
  file: (s) => each(s.entries, "lookup('file', 'small/text')"),
  fileglob: (s) => once(`'fileglob', '${s.name}/tree/0/*'`),
  first_found: (s) => once(`'first_found', (${numbers(s.entries)} | map('string') | list) + ['small/text']`),
  template: (s) => each(s.entries, "lookup('template', 'small/long.j2')"),
  unvault: (s) => once(`'unvault', '${s.name}/text'`),
  list: (s) => once(`'list', *(${numbers(s.files)})`),
  items: (s) => once(`'items', ${numbers(s.lines)}`),
  indexed_items: (s) => once(`'indexed_items', ${numbers(s.lines)}`),
  dict: (s) => once(`'dict', dict(range(${s.files}) | zip(range(${s.files})))`),
  nested: (s) => once(`'nested', ${square(s)}`),
  cartesian: (s) => once(`'cartesian', ${square(s)}`),
  together: (s) => once(`'together', ${numbers(s.lines)}, ${numbers(s.lines)}`),
  flattened: (s) => once(`'flattened', [${numbers(s.items)}] * ${s.items}`),
  subelements: (s) => once(`'subelements', [{'a': ${numbers(s.items)}}] * ${s.items}, 'a'`),
  random_choice: (s) => each(s.entries, "lookup('random_choice', 1, 2)"),
  sequence: (s) => once(`'sequence', 'end=${s.files}'`),
  csvfile: (s) => each(s.items, `lookup('csvfile', 'key' ~ i, file='${s.name}/table.csv', delimiter=',')`),
  ini: (s) => each(s.items, `lookup('ini', 'key' ~ i, file='${s.name}/table.ini', section='main')`),
  config: (s) => each(s.entries, "lookup('config', 'DEFAULT_FORKS')"),
  env: (s) => each(s.entries, "lookup('env', 'HOME')"),
  inventory_hostnames: (s) => each(s.entries, "lookup('inventory_hostnames', 'all')"),
  varnames: (s) => each(s.entries, "lookup('varnames', '^inventory')"),
  vars: (s) => each(s.entries, "lookup('vars', 'inventory_hostname')"),
  password: (s) => each(s.items, `lookup('password', '${s.name}/passwords/' ~ i)`),
  url: (s) => each(s.items, "lookup('url', server ~ '/page' ~ i)"),
  filetree: (s) => once(`'filetree', '${s.name}/tree'`),
  secretsmanager_secret: allAtOnce('secretsmanager_secret'),
  aws_secret: oneByOne('aws_secret'),
  ssm_parameter: allAtOnce('ssm_parameter'),
  'ssm_parameter bypath': (s) => once(`'amazon.aws.ssm_parameter', '/${s.name}', bypath=true`),
  aws_ssm: oneByOne('aws_ssm'),
};
