// Seeded projects that define a few variables at random levels, and print them from several tasks.
import { Random } from '../../shared/values/random.ts';

export const names = ['port', 'conf', 'url'];

export function variableProject(seed) {
  const random = Random.seeded(BigInt(seed));
  const chance = (share) => Number(random.below(100n)) < share * 100;
  const density = [0.08, 0.2, 0.45][seed % 3];
  let count = 0;
  /** Each definition has a mark of its own, so a value tells which one it came from. */
  const some = () =>
    Object.fromEntries(
      names.flatMap((name) => {
        const mark = `d${++count}d`;
        const value = { port: mark, conf: { [mark]: 1, own: mark }, url: `${mark}:{{ port | default('-') }}` }[name];
        return chance(density) ? [[name, value]] : [];
      }),
    );
  const yaml = (value) => `${JSON.stringify(value, null, 1).replace(/^/, chance(0.8) ? '---\n' : '')}\n`;
  const probe = (name, more = {}) => ({
    name: `probe ${name}`,
    debug: { msg: Object.fromEntries(names.map((each) => [each, `{{ ${each} | default('undefined') }}`])) },
    ...more,
  });
  const setting = () => ({ set_fact: { unused: 1, ...some() }, when: chance(0.7) ? 'true' : "'db' in group_names" });
  const pairs = (quote) =>
    Object.entries(some()).map(
      ([name, value]) => `${name}=${quote(typeof value === 'string' ? value : JSON.stringify(value))}`,
    );
  const section = (group) => [`[${group}:vars]`, ...pairs((text) => text)];
  const files = {
    'inventory/hosts': [
      ...['[web]', `h1 ${pairs((text) => JSON.stringify(text)).join(' ')}`, '[edge]', 'h1', '[db]', 'h2'],
      ...['[site:children]', 'web', ...['all', 'web', 'edge', 'db', 'site', 'web'].flatMap(section)],
      ...(chance(0.3) ? ['[edge:vars]', 'ansible_group_priority=5'] : []),
    ].join('\n'),
    'inventory/more.yml': yaml({ web: { hosts: { h1: some() }, vars: some() } }),
    'ansible.cfg': `[defaults]\ninventory=inventory\nhash_behaviour=${chance(0.25) ? 'merge' : 'replace'}\nprivate_role_vars=${chance(0.2)}\n`,
    'included.yml': yaml([probe('included'), setting()]),
    'roles/outer/meta/main.yml': yaml({ dependencies: [{ role: 'base', ...some() }] }),
    'extra.yml': yaml(chance(0.3) ? some() : {}),
  };
  for (const folder of ['', 'inventory/'])
    for (const file of ['all.yml', 'web/a.yml', 'web/b.yml', 'edge', 'site.json', 'db.yml']
      .map((name) => `group_vars/${name}`)
      .concat('host_vars/h1.yml'))
      files[folder + file] = yaml(some());
  for (const file of ['first', 'second', 'h1', 'late', 'later']) files[`vars/${file}.yml`] = yaml(some());
  for (const role of ['base', 'outer', 'other', 'dynamic']) {
    for (const part of ['defaults/main/a', 'defaults/main/b', 'vars/main'])
      files[`roles/${role}/${part}.yml`] = yaml(some());
    files[`roles/${role}/tasks/main.yml`] = yaml([probe(role)]);
  }
  const vars = () => ({ vars: some() });
  files['plays.yml'] = yaml([
    { hosts: 'db', gather_facts: false, ...vars(), tasks: [setting()] },
    {
      hosts: 'web',
      gather_facts: false,
      ...vars(),
      vars_files: ['vars/first.yml', ['vars/absent.yml', 'vars/second.yml'], 'vars/{{ inventory_hostname }}.yml'],
      roles: [
        { role: 'outer', ...some() },
        { role: 'other', ...vars() },
      ],
      tasks: [
        { block: [probe('block', vars())], rescue: [{ debug: {} }], ...vars() },
        { include_role: { name: 'dynamic', public: chance(0.5) }, ...vars() },
        { include_vars: 'late.yml', when: String(chance(0.7)) },
        { include_vars: 'later.yml' },
        { include_tasks: 'included.yml', ...vars() },
        setting(),
        probe('last'),
      ],
    },
  ]);
  files['site.yml'] = yaml([{ import_playbook: 'plays.yml', ...vars() }]);
  return files;
}
