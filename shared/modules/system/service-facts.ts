import { has, runsSystemd } from '../../host/commands.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import { split } from '../../values/strings.ts';
import { defineModule } from '../define.ts';

type Service = { name: string; state: string; status?: string; source: string };

const badStatuses = ['not-found', 'masked', 'failed'];

const rowsOf = (listing: string) =>
  linesOf(listing)
    .map((line) => split(line))
    .filter(([name]) => name?.endsWith('.service'));

function scriptServices(listing: string): Service[] {
  return [...listing.matchAll(/^ *\[ ([+-]) \] +(.+)$/gm)].map(([, sign, name = '']) => ({
    name,
    state: sign === '+' ? 'running' : 'stopped',
    source: 'sysv',
  }));
}

/** A unit that has a file but is not loaded gets the state `unknown`. */
export function unitServices(units: string, files: string): Service[] {
  const services = new Map<string, Service>();
  for (const [name = '', load = '', activity = '', detail = ''] of rowsOf(units)) {
    const status = badStatuses.find((bad) => [load, activity, detail].includes(bad)) ?? activity;
    services.set(name, { name, state: detail === 'running' ? 'running' : 'stopped', status, source: 'systemd' });
  }
  for (const [name = '', status = ''] of rowsOf(files)) {
    const loaded = services.get(name);
    if (!loaded) services.set(name, { name, state: 'unknown', status, source: 'systemd' });
    else if (!badStatuses.includes(loaded.status ?? '')) loaded.status = status;
  }
  return [...services.values()];
}

export const serviceFacts = defineModule({
  name: 'service_facts',
  options: {},
  readsAhead: false,
  onlyLooks: true,
  async plan(_, { target }) {
    const isPlain = sh`${runsSystemd} && ! ${has('chkconfig')} && ! ${has('initctl')} && ! ${has('rc-status')}`;
    const list = (verb: string) => sh`${isPlain} && systemctl ${verb} --no-pager --type service --all --plain`;
    const { units, files, scripts } = await ask(target, {
      units: list('list-units'),
      files: list('list-unit-files'),
      scripts: sh`${isPlain} && ${has('service')} && service --status-all 2>&1`,
    });
    requireNative(units, 'service_facts', 'a host whose only service manager is systemd');
    requireNative(files, 'service_facts', 'systemctl to list the unit files');
    const services = unitServices(units.stdout, files.stdout);

    // A template has no state, and would end the listing.
    const unloaded = services.filter(({ name, state }) => state === 'unknown' && !name.endsWith('@.service'));
    const { shown } = await ask(target, {
      shown: unloaded.length > 0 && sh`systemctl show --property=ActiveState -- ${unloaded.map(({ name }) => name)}`,
    });
    const states = [...shown.stdout.matchAll(/^ActiveState=(.*)$/gm)];
    for (const [index, service] of unloaded.entries()) service.state = states[index]?.[1] ?? 'unknown';
    const all = [...scriptServices(scripts.stdout), ...services];
    const byName = Object.fromEntries(all.map((service) => [service.name, service]));
    return { result: { ansible_facts: { services: byName } } };
  },
});
