import type { RunView } from '../../engine/api.ts';
import { connectionFallbacks, engineLayers, hostLayers } from '../../engine/host-variables.ts';
import { computedLayer, LayeredScope } from '../../engine/layers.ts';
import { emptyDict, isLiteral } from '../../engine/written.ts';
import type { Templar } from '../../template/api.ts';
import { UndefinedError } from '../../template/undefined.ts';
import { memoized } from '../../utilities/cache.ts';
import { settle } from '../../utilities/suspend.ts';
import type { Dict } from '../../values/value.ts';
import { evaluateNow, type Site, standpointOf } from '../environment.ts';
import { asLoaded } from '../model.ts';
import { playVariables } from './magic.ts';
import { ownRoleLayers, publicRoleLayers } from './roles.ts';
import { literalVarsFile, loadFirstFound, reportMissing } from './vars-files.ts';

const includedPublicRoles = memoized((included: RunView['included']) =>
  included.flatMap((expansion) => asLoaded(expansion).publicRoles),
);

/** Ansible's order of precedence, from the lowest to the highest. */
function scopeWith(site: Site, varsFiles: readonly Dict[]): LayeredScope {
  const { lineage, view } = site;
  const { settings, extraVars } = site.project.options;
  const publicRoles = [
    lineage.play.publicRoles,
    ...(view?.included.length ? [includedPublicRoles(view.included)] : []),
  ];
  const exported = publicRoles.map((roles) => publicRoleLayers(roles, settings));
  const point = standpointOf(site);
  const role = ownRoleLayers(lineage.roles);
  const host = hostLayers(point);
  return new LayeredScope(
    [
      ...exported.map(({ defaults }) => defaults),
      ...role.defaults,
      ...host.low,
      lineage.play.vars,
      ...varsFiles,
      ...exported.map(({ vars }) => vars),
      ...role.vars,
      ...lineage.vars,
      ...host.high,
      ...role.params,
      ...lineage.includeParams,
      extraVars,
      computedLayer(playVariables, site),
      ...engineLayers(point),
    ],
    settings.hashBehaviour,
    [],
    site.host === undefined ? undefined : computedLayer(connectionFallbacks, point),
  );
}

/** The variables while the project loads. Entries of `vars_files` that need a host are left out. */
export function scopeBeforeRun(site: Site): LayeredScope {
  const { play } = site.lineage;
  const files: Dict[] = [];
  for (const entry of play.varsFiles) {
    try {
      const names = () => evaluateNow(site, scopeWith(site, files), (evaluation) => evaluation.resolve(entry)) ?? null;
      const found = isLiteral(entry)
        ? literalVarsFile(site, entry)
        : loadFirstFound(site.project, play, entry, names());
      files.push(found ?? emptyDict);
    } catch (error) {
      if (!(error instanceof UndefinedError)) throw error;
    }
  }
  return scopeWith(site, files);
}

/** The variables of a play, or of a task on one host. */
export async function scopeInRun(site: Site, templar: Templar): Promise<LayeredScope> {
  const { project, view, host } = site;
  const { play } = site.lineage;
  const files: Dict[] = [];
  for (const entry of play.varsFiles) {
    try {
      const names = isLiteral(entry)
        ? entry
        : await templar.compute(scopeWith(site, files), (evaluation) => evaluation.resolve(entry) ?? null);
      const variables =
        names === entry ? literalVarsFile(site, entry, true) : loadFirstFound(project, play, entry, names, true);
      if (!variables && host !== undefined) reportMissing(project, play, names);
      files.push(variables ?? emptyDict);
    } catch (error) {
      if (!(error instanceof UndefinedError)) throw error;
      // A name may use facts that have not been gathered yet.
      if (view && host !== undefined && (await settle(() => view.hostState(host).facts.has('module_setup'))))
        throw error;
    }
  }
  return scopeWith(site, files);
}
