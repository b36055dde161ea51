import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Fleet, fleetTool } from '../support/fleet.ts';
import { allAtOnce, hostServer, mostLoopedRpms, publicKey, rpmNames, type Size, sizes, times } from './feature-rows.ts';

const text = (count: number, line: (index: number) => string) => `${times(count, line).join('\n')}\n`;
const table = (count: number) => `[main]\n${text(count, (n) => `key${n} = value${n}`)}`;
const play = (tasks: string) => `- hosts: all\n  gather_facts: false\n  tasks:\n${tasks}`;

/** Three in five are files. */
function resource({ name, dir }: Size, n: number): string {
  if (n % 5 === 3) return `host { '${name}${n}': ip => '10.9.0.1', target => '${dir}/hosts' }`;
  if (n % 5 === 4) return `exec { '/bin/touch ${dir}/exec${n}': creates => '${dir}/exec${n}' }`;
  return `file { '${dir}/resource${n}': content => '${n}', mode => '0640', owner => 'root' }`;
}

/** Many hosts ask AWS for the same names. Nothing connects to them. */
const crowdPlays = (size: Size) => [
  {
    hosts: 'all',
    gather_facts: false,
    tasks: [{ add_host: { name: 'asker{{ item }}' }, loop: times(size.crowd, String) }],
  },
  { hosts: 'asker*', gather_facts: false, tasks: [{ set_fact: { found: allAtOnce('ssm_parameter')(size) } }] },
];

function filesOf(size: Size): [string, string][] {
  const { lines, files, entries, resources, tasks } = size;
  const step = (n: number) => `  - {name: Step ${n}, set_fact: {fact${n}: "{{ ${n} + 1 }}"}, when: ${n} is even}`;
  return [
    ...Object.entries({
      text: table(lines),
      'table.ini': table(files),
      'table.csv': text(files, (n) => `key${n},value${n}`),
      'long.j2': `{% for n in range(${lines}) %}\nkey{{ n }} = {{ inventory_hostname }}\n{% endfor %}\n`,
      'script.sh': `#!/bin/sh\n${text(entries, (n) => `echo ${n}`)}`,
      crontab: text(entries, (n) => `#Ansible: job${n}\n@yearly root true`),
      known_hosts: text(entries, (n) => `host${n} ${publicKey(n)}`),
      'site.pp': text(resources, (n) => resource(size, n)),
      'crowd.yml': JSON.stringify(crowdPlays(size)),
      'run.yml': play(text(tasks, step)),
      'load.yml': play(text(tasks, (n) => step(n).replace('{name', '{tags: never, name'))),
    }),
    ...times(files, (n): [string, string] => [`tree/${n % 10}/${n}.txt`, `file ${n}\n`]),
  ];
}

/** Installs dnf, and adds to its test repository an empty package for each name that a row asks for. */
export async function prepareRpms(fleet: Fleet): Promise<void> {
  execFileSync(fleetTool, ['stock', 'dnf', 'rpm', 'createrepo-c']);
  const fixture = new URL('../modules/packages/fixtures/rpm-repository.sh', import.meta.url);
  await fleet.shell('h1', readFileSync(fixture, 'utf8'));
  // Debian 12 has no dnf 5, so that row times Drover's part with dnf 4 behind it.
  await fleet.shell('h1', 'ln -s dnf /usr/bin/dnf5');
  const names = sizes.flatMap(({ name, entries }) => [
    ...rpmNames(`${name}-listed`, entries),
    ...rpmNames(`${name}-fifth`, entries),
    ...rpmNames(`${name}-looped`, mostLoopedRpms),
  ]);
  await fleet.shell(
    'h1',
    `set -e; printf 'Name: all\\nVersion: 1\\nRelease: 1\\nSummary: -\\nLicense: MIT\\nBuildArch: noarch\\n%%description\\n' >/tmp/spec
    for name in ${names.join(' ')}; do
      printf '%%package -n %s\\nSummary: -\\n%%description -n %s\\n%%files -n %s\\n' $name $name $name
    done >>/tmp/spec
    rpmbuild --quiet -bb --define '_rpmdir /srv/rpm/stable' /tmp/spec; createrepo_c -q /srv/rpm/stable`,
  );
}

/** Writes the inputs of both sizes to the project and to the host, which also serves them over HTTP. */
export async function prepareInputs(project: string, fleet: Fleet): Promise<void> {
  for (const size of sizes) {
    const cwd = join(project, size.name);
    for (const [name, content] of filesOf(size)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    execFileSync('tar', ['czf', 'tree.tgz', 'tree'], { cwd });
    const input = execFileSync('tar', ['cz', size.name], { cwd: project, maxBuffer: 1 << 28 });
    execFileSync(fleetTool, ['sh', fleet.name, 'h1', 'tar', 'xzC', '/srv'], { input });
    await fleet.shell(
      'h1',
      `set -e; cd ${size.dir}; cp text edited; cp crontab /etc/cron.d/${size.name}; mkdir unpacked; : >fstab; : >hosts
      git init -q repository; cd repository; cp ../text .; git add .
      git -c user.name=bench -c user.email=bench@example.com commit -qm Start`,
    );
  }
  await fleet.shell(
    'h1',
    `apt-get -qq update; systemd-run -q python3 -m http.server -b 127.0.0.1 -d /srv ${new URL(hostServer).port}`,
  );
}
