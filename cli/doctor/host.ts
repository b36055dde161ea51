import type { Program } from '../../shared/engine/api.ts';
import { blankView } from '../../shared/engine/blanks.ts';
import { surroundingsBeforeRun } from '../../shared/engine/standpoint.ts';
import type { Inventory } from '../../shared/inventory/api.ts';
import { templarFor } from '../../shared/playbook/environment.ts';
import { loaded } from '../../shared/playbook/program.ts';
import { scopeInRun } from '../../shared/playbook/variables/scope.ts';
import type { JournalRecord, Transport, TransportOptions } from '../../shared/transport/api.ts';
import { type ResolvedConnection, resolveConnection } from '../../shared/transport/resolve.ts';
import { sh } from '../../shared/transport/script.ts';
import { SshConfig } from '../../shared/transport/ssh/config.ts';
import { describeHop } from '../../shared/transport/ssh/dial.ts';
import { Identities } from '../../shared/transport/ssh/identities.ts';
import { type Hop, RoutePlanner } from '../../shared/transport/ssh/route.ts';
import { DroverError, describeError } from '../../shared/utilities/diagnostic.ts';
import { attempt, failed, passed, type Step, stepOfFault } from './steps.ts';

interface Clinic {
  /** An ad hoc one, whose play gives the variables their scope. */
  readonly program: Program;
  readonly inventory: Inventory;
  readonly transport: Transport;
  readonly files: TransportOptions;
}

const answerSeconds = 30;

async function connectionOf({ program, inventory }: Clinic, host: string): Promise<ResolvedConnection> {
  const { project, plays } = loaded(program);
  const lineage = plays[0]?.lineage;
  if (!lineage) throw new TypeError('An ad hoc program has one play');
  const site = { project, lineage, host, view: blankView(inventory, [host]) };
  const templar = templarFor(site, surroundingsBeforeRun(project));
  const scope = await scopeInRun(site, templar);
  return templar.compute(scope, (evaluation) => {
    const variable = (name: string) => (scope.defines(name) ? evaluation.variable(name) : undefined);
    return resolveConnection(host, variable, {}, project.options.settings, project.options);
  });
}

/** The account that a shell runs as. It changes nothing, and leaves nothing behind. */
async function whoAmI({ transport }: Clinic, host: string, access: ResolvedConnection): Promise<string> {
  const records = new Map<string, JournalRecord>();
  const journals = {
    find: (id: string) => records.get(id),
    remember: (id: string, record: JournalRecord) => void records.set(id, record),
    async flush() {},
    seal: (bytes: Uint8Array) => Buffer.from(bytes),
    unseal: (bytes: Uint8Array) => Buffer.from(bytes),
  };
  const { signal } = new AbortController();
  const session = transport.session({
    inventoryHost: host,
    occurrence: 'doctor',
    recovering: false,
    epoch: 1,
    journals,
    signal,
  });
  try {
    const target = session.target({ ...access, environment: new Map() });
    return (await target.read(sh`id -un`, { timeoutSeconds: answerSeconds })).stdout.toString().trim();
  } finally {
    await transport.removeJournals([...records.values()]);
  }
}

async function keyStep(hop: Hop, files: TransportOptions): Promise<Step> {
  if (hop.pushesKeyTo) return passed('key', 'from EC2 Instance Connect');
  const identities = new Identities(new SshConfig(files), files, new AbortController().signal);
  const foreign = hop.foreignOption ?? identities.foreignKeyFile(hop);
  if (foreign) return passed('key', `left to the system's ssh, for ${foreign}`);
  const notes: string[] = [];
  let offers = 0;
  for await (const { type } of identities.attempts(hop, () => true, notes)) offers += Number(type !== 'none');
  const detail = notes.map((note) => note.replace(/^tried /, '')).join('; ');
  if (offers > 0) return passed('key', detail || 'the password');
  const remedy = 'Name a key with --private-key, add one to the SSH agent, or ask for a password with -k.';
  return failed('key', new DroverError(detail || 'There is no key, agent or password to offer.', { remedy }));
}

const jumpHosts = ({ via: [jump] }: Hop): Hop[] => (jump ? [...jumpHosts(jump), jump] : []);
const account = (hop: Hop): string => `${hop.user}@${describeHop(hop)}`;

/** What a login that succeeds has shown, in order. */
function wayTo(hop: Hop): Step[] {
  const carrier = (hop.session && 'Session Manager') ?? (hop.proxyCommand && 'a ProxyCommand');
  const through = carrier ?? jumpHosts(hop).map(account).join(', then ');
  return [
    through ? passed('bastion', through) : { name: 'bastion', state: 'skipped', detail: 'there is none' },
    passed('network', `${describeHop(hop)} answers`),
    hop.checking === 'no'
      ? { name: 'host key', state: 'skipped', detail: 'checking is off' }
      : passed('host key', 'known'),
  ];
}

/** The steps to a host, up to the first that fails. */
export async function examineHost(clinic: Clinic, host: string): Promise<Step[]> {
  const steps: Step[] = [];
  const { files } = clinic;
  async function plan() {
    const { connection, become } = await connectionOf(clinic, host);
    const hop =
      connection.kind === 'ssh' ? new RoutePlanner(new SshConfig(files), files, connection).plan() : undefined;
    return { connection, become, hop };
  }
  const planned = await attempt(steps, 'configuration', plan, ({ hop, connection: { exec } }) =>
    hop ? account(hop) : exec ? `${exec.name}, by ${exec.plugin}` : 'this machine',
  );
  if (!planned) return steps;
  const { connection, become, hop } = planned;
  const key = hop ? [await keyStep(hop, files)] : [];
  const way = hop ? wayTo(hop) : [];
  try {
    const user = await whoAmI(clinic, host, { connection, become: undefined });
    // Some servers let a known machine in without a key.
    steps.push(...key.filter(({ state }) => state === 'ok'), ...way, passed('login', `as ${user}`));
  } catch (error) {
    if (key[0]?.state === 'failed') return [...steps, ...key];
    const fault = failed(stepOfFault(describeError(error)), error);
    const reached = way.findIndex(({ name }) => name === fault.name);
    return [...steps, ...key, ...(reached < 0 ? way : way.slice(0, reached)), fault];
  }
  if (!become) return [...steps, { name: 'sudo', state: 'skipped', detail: 'add --become to try it' }];
  await attempt(
    steps,
    become.method,
    () => whoAmI(clinic, host, { connection, become }),
    (user) => `as ${user}`,
  );
  return steps;
}
