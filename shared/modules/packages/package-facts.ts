import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { ask } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import { linesOf } from '../../utilities/lines.ts';
import { type PlainObject, toValue } from '../../values/plain.ts';
import { defineModule } from '../define.ts';
import { parseRpms, rpmQuery } from './rpm.ts';

type Package = PlainObject & { readonly name: string };

const aliases: Readonly<Record<string, string>> = { dnf: 'rpm', dnf5: 'rpm', yum: 'rpm', zypper: 'rpm' };
const bridgedManagers = ['apk', 'openbsd_pkg', 'pacman', 'pkg', 'pkg5', 'pkg_info', 'pkgng', 'portage'];

const dpkgFields = ['db:Status-Status', 'Package', 'Version', 'Architecture', 'Section', 'binary:Package'];
const dpkgRows = sh`dpkg-query -W -f ${`${dpkgFields.map((field) => `\${${field}}`).join('\t')}\n`}`;

/** The origin of each source, then the source of each installed version. */
const dpkgOrigins = sh`apt-cache policy; apt-cache policy $(dpkg-query -W -f '\${binary:Package} ') | grep -A1 -e '^[^ ]' -e '^ \\*\\*\\*'`;

function parseOrigins(text: string): Map<string, string> {
  const sources = text.matchAll(/^ *-?\d+ (.*)\n +release (?:.*,)?o=([^,\n]*)/gm);
  const originOf = new Map([...sources].map(([, source, origin]) => [source, origin]));
  const installed = text.matchAll(/^(\S+):\n.*\n--\n \*\*\* .*\n +-?\d+ (.*)/gm);
  return new Map([...installed].map(([, name = '', source]) => [name, originOf.get(source) ?? '']));
}

function debianPackages(rows: string, origins: ReadonlyMap<string, string>): Package[] {
  return linesOf(rows).flatMap((row) => {
    const [status, name = '', version, arch, category, fullName = ''] = row.split('\t');
    if (status === 'not-installed' || status === 'config-files') return [];
    return { name, version, arch, category, origin: origins.get(fullName) ?? origins.get(name) ?? '', source: 'apt' };
  });
}

/** Ansible gives every field as text, and a missing one as `None`. */
const rpmPackages = (rows: string): Package[] =>
  parseRpms(rows).map((rpm) => ({ ...rpm, epoch: rpm.epoch || 'None', arch: rpm.arch || 'None', source: 'rpm' }));

export const packageFacts = defineModule({
  name: 'package_facts',
  options: {
    manager: { type: 'list', elements: 'str', default: ['auto'] },
    strategy: { choices: ['first', 'all'], default: 'first' },
  },
  readsAhead: false,
  onlyLooks: true,
  async plan({ manager, strategy }, { target }) {
    const named = manager.map((name) => aliases[name.toLowerCase()] ?? name.toLowerCase());
    const managers = new Set(named.flatMap((name) => (name === 'auto' ? ['apt', 'rpm'] : name)));
    const others = [...managers].filter((name) => name !== 'apt' && name !== 'rpm');
    const unknown = others.filter((name) => !bridgedManagers.includes(name));
    if (unknown.length > 0) throw new ModuleFailure(`Unsupported package managers requested: ${unknown.join(', ')}`);
    const { dpkg, origins, rpm } = await ask(target, {
      dpkg: managers.has('apt') && dpkgRows,
      origins: managers.has('apt') && sh`${has('apt-cache')} && { ${dpkgOrigins}; }`,
      rpm: managers.has('rpm') && sh`${rpmQuery()} -a`,
    });
    const lists = [...managers]
      .map((name) =>
        name === 'rpm' ? rpmPackages(rpm.stdout) : debianPackages(dpkg.stdout, parseOrigins(origins.stdout)),
      )
      .filter((list) => list.length > 0);
    if (others.length > 0 || lists.length === 0) {
      throw new NotNative('The native package_facts module knows only the packages of dpkg and rpm.');
    }
    const byName = groupBy(lists.slice(0, strategy === 'first' ? 1 : undefined).flat(), ({ name }) => name);
    const packages = new Map([...byName].map(([name, list]) => [name, toValue(list)]));
    return { result: { ansible_facts: { packages } } };
  },
});
