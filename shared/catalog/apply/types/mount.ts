import { ModuleFailure } from '../../../host/failure.ts';
import { lineage } from '../../../host/files/names.ts';
import { readTextFile } from '../../../host/files/text-file.ts';
import { act } from '../../../host/perform.ts';
import { fieldsIfAbout, unescapeField } from '../../../modules/system/fstab.ts';
import { sh } from '../../../transport/script.ts';
import { linesOf } from '../../../utilities/lines.ts';
import { cleanPath } from '../parameters.ts';
import { type Host, type ResourceType, useModule } from '../resource.ts';

const module = 'ansible.posix.mount';

/** The module's states that add up to each of Puppet's. */
const steps = {
  defined: ['present'],
  present: ['present'],
  mounted: ['mounted'],
  unmounted: ['unmounted', 'present'],
  absent: ['unmounted', 'absent_from_fstab'],
} as const;

export const mount: ResourceType = {
  namevar: 'name',
  prepare(parameters) {
    const path = cleanPath(parameters.line('name') ?? '');
    const given = ['device', 'fstype', 'options', 'dump', 'pass'].map((name) => parameters.line(name));
    const isManaged = given.some((field) => field !== undefined);
    const ensure = parameters.choice('ensure', ['defined', 'present', 'mounted', 'unmounted', 'absent']);
    const states = ensure ? steps[ensure] : isManaged ? steps.present : [];
    const fstab = parameters.path('target');
    const remounts = parameters.flag('remounts') ?? true;
    parameters.choice('provider', ['parsed']);
    // On Linux, Puppet does nothing with it either.
    parameters.flag('atboot');

    /** What the resource leaves out stays as the table has it, but `dump` and `pass` become 0. */
    async function entryOn({ target, checkMode }: Host) {
      const { text, probes } = await readTextFile(target, fstab ?? '/etc/fstab', {
        point: sh`[ ! -e ${path} ] || echo found`,
      });
      const listed = linesOf(text).map((line) => fieldsIfAbout(line, path, given[0]));
      const old = listed.find(Boolean)?.toSpliced(1, 1).map(unescapeField);
      const [src, fstype, opts] = given.map((field, index) => field ?? old?.[index]);
      // The module would make it. Under noop, an earlier resource of a real run may do so.
      if (ensure === 'mounted' && !probes.point && !checkMode && !/(^|,)[xX]-mount\.mkdir\b/.test(opts ?? ''))
        throw new ModuleFailure(`The mount point ${path} does not exist.`);
      const [dump, passno] = given.slice(3);
      return { path, fstab, src, fstype, opts, dump, passno };
    }

    let isFreshlyMounted = false;
    const isMounted = async (host: Host) =>
      (await useModule(host.preview, module, { path, state: 'unmounted' })).changed;

    return {
      autorequires: lineage(path)
        .slice(0, -1)
        .map((above) => `Mount[${above}]`),
      refreshesItself: true,
      absorbsRefresh: () => isFreshlyMounted,
      async sync(host) {
        if (states.length === 0) return [];
        const entry = await entryOn(host);
        if (ensure !== 'absent' && !(entry.src && entry.fstype))
          throw new ModuleFailure('A new mount needs device and fstype.');
        let changed = false;
        for (const state of states) changed = (await useModule(host, module, { ...entry, state })).changed || changed;
        // The module mounts, or remounts with the new entry.
        isFreshlyMounted = changed && ensure === 'mounted';
        return changed ? [{ message: `ensure is now '${ensure ?? 'defined'}'` }] : [];
      },
      async refresh(host) {
        if (!(await isMounted(host))) return;
        if (!remounts) await act(host.target, [{ script: sh`umount -- ${path}` }]);
        await useModule(
          host,
          module,
          remounts ? { path, fstab, state: 'remounted' } : { ...(await entryOn(host)), state: 'mounted' },
        );
      },
    };
  },
};
