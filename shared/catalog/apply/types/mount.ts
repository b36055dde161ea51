import { ModuleFailure } from '../../../host/failure.ts';
import { lineage } from '../../../host/files/names.ts';
import { readTextFile } from '../../../host/files/text-file.ts';
import { workOf } from '../../../host/plan.ts';
import { fieldsIfAbout, unescapeField } from '../../../modules/system/fstab.ts';
import { mount as mountModule } from '../../../modules/system/mount.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import type { PlainObject } from '../../../values/plain.ts';
import { cleanPath } from '../parameters.ts';
import { barredBy, inSequence, planModule, retold } from '../planning.ts';
import { type Host, type ResourceType, telling } from '../resource.ts';

const planMount = (host: Host, args: PlainObject) => planModule(host, mountModule, 'ansible.posix.mount', args);

/** The module's states that add up to each of Puppet's. */
const moduleStates = {
  defined: ['present'],
  present: ['present'],
  mounted: ['mounted'],
  unmounted: ['unmounted', 'present'],
  absent: ['unmounted', 'absent_from_fstab'],
} as const;

export const mount: ResourceType = (parameters) => {
  const path = cleanPath(parameters.line('name') ?? '');
  const given = ['device', 'fstype', 'options', 'dump', 'pass'].map((name) => parameters.line(name));
  const isManaged = given.some((field) => field !== undefined);
  const ensure = parameters.choice('ensure', ['defined', 'present', 'mounted', 'unmounted', 'absent']);
  const states = ensure ? moduleStates[ensure] : isManaged ? moduleStates.present : [];
  const fstab = parameters.path('target');
  const remounts = parameters.flag('remounts') ?? true;
  parameters.choice('provider', ['parsed']);
  parameters.passOver('blockdevice');
  // On Linux, Puppet does nothing with it either.
  parameters.flag('atboot');

  /** What the resource leaves out stays as the table has it, but `dump` and `pass` become 0. */
  async function entryOn({ target }: Host) {
    const { text, probes } = await readTextFile(target, fstab ?? '/etc/fstab', {
      point: sh`[ ! -e ${path} ] || echo found`,
    });
    const listed = linesOf(text).map((line) => fieldsIfAbout(line, path, given[0]));
    const old = listed.find(Boolean)?.toSpliced(1, 1).map(unescapeField);
    const [src, fstype, opts] = given.map((field, index) => field ?? old?.[index]);
    const [dump, passno] = given.slice(3);
    // The module would make the mount point, which Puppet leaves to a resource or to this option.
    const lacksPoint = ensure === 'mounted' && !probes.point && !/(^|,)[xX]-mount\.mkdir\b/.test(opts ?? '');
    const obstacle = lacksPoint && new ModuleFailure(`The mount point ${path} does not exist.`);
    return { entry: { path, fstab, src, fstype, opts, dump, passno }, obstacle };
  }

  async function planMountingAnew(host: Host) {
    const { entry, obstacle } = await entryOn(host);
    return barredBy(obstacle, await planMount(host, { ...entry, state: 'mounted' }));
  }

  return {
    autorequires: lineage(path)
      .slice(0, -1)
      .map((above) => `Mount[${above}]`),
    refreshesItself: true,
    async plan(host) {
      if (states.length === 0) return {};
      const { entry, obstacle } = await entryOn(host);
      if (ensure !== 'absent' && !(entry.src && entry.fstype))
        throw new ModuleFailure('A new mount needs device and fstype.');
      // For `mounted`, the module mounts or remounts with the new entry.
      const told = telling('ensure', {
        message: `ensure is now '${ensure ?? 'defined'}'`,
        absorbsRefresh: ensure === 'mounted',
      });
      const planners = states.map((state) => async () => retold(await planMount(host, { ...entry, state }), told));
      return barredBy(obstacle, inSequence(planners));
    },
    async planRefresh(host) {
      const isMounted = await host.wouldChange(await planMount(host, { path, state: 'unmounted' }));
      if (!isMounted) return {};
      if (remounts) return planMount(host, { path, fstab, state: 'remounted' });
      return { work: workOf({ commands: [{ script: sh`umount -- ${path}` }] }), next: () => planMountingAnew(host) };
    },
  };
};
