import { ModuleFailure } from '../../../host/failure.ts';
import { readTextFile } from '../../../host/files/text-file.ts';
import type { Plan, Planner } from '../../../host/plan.ts';
import { ask } from '../../../host/reading.ts';
import { sh } from '../../../transport/script.ts';
import { groupBy } from '../../../utilities/groups.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { capitalizeSegments } from '../../values/text.ts';
import { Parameters } from '../parameters.ts';
import { fromStock, inSequence, retold } from '../planning.ts';
import { type Host, type Neighbours, type ResourceType, telling } from '../resource.ts';
import { group, user } from './accounts.ts';
import { declaredJob, planTable, unmanagedJobs, withoutJobs } from './cron.ts';
import { hostNameIn } from './host.ts';
import { hostKeyIdentity, knownHostsFile, parseHostKey } from './sshkey.ts';
import { planText, withoutLines } from './text.ts';
import { planRepositoryRemoval, readRepositories } from './yumrepo.ts';

// The type `resources`, which removes what the catalog does not declare.

/** Things of one type that go in one step. */
interface Strays {
  readonly names: readonly string[];
  planRemoval(host: Host): ReturnType<Planner>;
}

interface Search {
  readonly parameters: Parameters;
  readonly neighbours: Neighbours;
  /** The catalog's resources of the type. */
  readonly declared: readonly Parameters[];
}

/** Reads the parameters at once, and gives the function that looks at the host. */
type Finder = (search: Search) => (host: Host) => Promise<Strays[]>;

/** Puppet spares whatever a declared resource can be referred to by. */
const namesOf = (declared: Search['declared']) =>
  new Set(declared.flatMap((one) => [one.name, one.resource.title, ...(one.texts('alias') ?? [])]));

async function readAccounts({ target }: Host, database: 'passwd' | 'group') {
  const { all } = await ask(target, { all: sh`getent ${database}` });
  if (all.rc !== 0) throw new ModuleFailure(`Could not list the host's accounts: ${all.stderr.trim()}`);
  const records = linesOf(all.stdout).map((line) => line.split(':'));
  return records.map(([name = '', , id]) => ({ name, id: Number(id) }));
}

function strayAccount(type: ResourceType, name: string, { parameters, neighbours }: Search): Strays {
  const resource = { ...parameters.resource, title: name, parameters: new Map([['ensure', 'absent']]) };
  return { names: [name], planRemoval: (host) => type(new Parameters(resource), neighbours).plan(host) };
}

const alwaysKept = ['root', 'nobody', 'bin', 'noaccess', 'daemon', 'sys'];

async function lastSystemId({ target }: Host): Promise<number> {
  const { text } = await readTextFile(target, '/etc/login.defs');
  return Number(/^\s*UID_MIN\s+(\d+)(\s*#.*)?$/m.exec(text)?.[1] ?? 500) - 1;
}

const users: Finder = (search) => {
  const { parameters, declared } = search;
  const limit = parameters.text('unless_system_user') ?? 'true';
  const keptIds = parameters.texts('unless_uid') ?? [];
  // With false, Puppet forgets unless_uid too, and goes on to remove root.
  if (!/^(true|\d+)$/.test(limit))
    throw parameters.fault('unless_system_user must be true, or the highest uid to keep.');
  if (!keptIds.every((id) => /^(0|[1-9]\d*)$/.test(id))) throw parameters.invalid('unless_uid', 'numbers');
  const kept = new Set([...namesOf(declared), ...alwaysKept]);
  return async (host) => {
    const highest = limit === 'true' ? await lastSystemId(host) : Number(limit);
    return (await readAccounts(host, 'passwd'))
      .filter(({ name, id }) => id > highest && !kept.has(name) && !keptIds.includes(String(id)))
      .map(({ name }) => strayAccount(user, name, search));
  };
};

const groups: Finder = (search) => async (host) => {
  const kept = namesOf(search.declared);
  const all = await readAccounts(host, 'group');
  return all.filter(({ name }) => !kept.has(name)).map(({ name }) => strayAccount(group, name, search));
};

/** For a file with one entry a line. */
async function strayLines(host: Host, path: string, nameIn: (line: string) => string | undefined, kept: Set<string>) {
  const found = linesOf((await readTextFile(host.target, path)).text).flatMap((line) => nameIn(line) ?? []);
  const names = new Set(found.filter((name) => !kept.has(name)));
  const edit = (text: string) => withoutLines(text, (line) => names.has(nameIn(line) ?? ''));
  return [{ names: [...names], planRemoval: (later: Host) => planText(later, { path }, edit) }];
}

const hosts: Finder = (search) => (host) => strayLines(host, '/etc/hosts', hostNameIn, namesOf(search.declared));

const hostKeys: Finder = (search) => (host) => {
  const kept = new Set(search.declared.map((one) => hostKeyIdentity(one).id));
  return strayLines(host, knownHostsFile, (line) => parseHostKey(line)?.id, kept);
};

const repositories: Finder = (search) => async (host) => {
  const kept = namesOf(search.declared);
  const { files } = await readRepositories(host);
  const byFile = groupBy([...files.keys()], (name) => (kept.has(name) ? undefined : files.get(name)));
  return [...byFile].map(([path, names]) => ({
    names,
    planRemoval: (later) => planRepositoryRemoval(later, path, names),
  }));
};

const listTables = sh`[ -d /var/spool/cron/crontabs ] && cd /var/spool/cron/crontabs || cd /var/spool/cron &&
for table in *; do [ ! -f "$table" ] || printf '%s\\n' "$table"; done`;

const jobs: Finder = (search) => async (host) => {
  const declared = search.declared.map(declaredJob);
  const strays: Strays[] = [];
  for (const account of linesOf((await ask(host.target, { tables: sh`(${listTables})` })).tables.stdout)) {
    const { text } = await ask(host.target, { text: sh`crontab -u ${account} -l` });
    const own = declared.filter((one) => (one.account ?? 'root') === account).map(({ job }) => job);
    const names = unmanagedJobs(text.stdout, namesOf(search.declared), own);
    strays.push({ names, planRemoval: (later) => planTable(later, account, (before) => withoutJobs(before, names)) });
  }
  return strays;
};

const finders = new Map(
  Object.entries({ cron: jobs, group: groups, host: hosts, sshkey: hostKeys, user: users, yumrepo: repositories }),
);

function planPurge(type: string, host: Host, found: readonly Strays[]): Plan {
  const step =
    ({ names, planRemoval }: Strays, index: number) =>
    async () => {
      const message = `removed ${names.map((name) => `${type}[${name}]`).join(', ')}`;
      return retold(await planRemoval(host), telling(`purge ${index}`, { message }));
    };
  const due = found.filter(({ names }) => names.length > 0);
  return due.length > 0 ? inSequence(due.map(step)) : {};
}

export const resources: ResourceType = (parameters, neighbours) => {
  const type = capitalizeSegments(parameters.name);
  const finder = finders.get(type.toLowerCase());
  // Only the finder of users reads these. For any other type they mean nothing.
  parameters.passOver('unless_system_user', 'unless_uid');
  if (!parameters.flag('purge')) return { plan: () => ({}) };
  if (!finder)
    throw parameters.unsupported('purging this type is not supported.', `Use: ${[...finders.keys()].join(', ')}.`);
  const declared = neighbours.ofType(type).map((resource) => new Parameters(resource));
  return fromStock(finder({ parameters, neighbours, declared }), (host, found) => planPurge(type, host, found));
};
