import type { RunView } from '../engine/api.ts';
import { connectionIfKnown } from '../engine/connection.ts';
import { hostScope } from '../engine/host-variables.ts';
import type { ConnectionSettings } from '../transport/api.ts';
import { standpointOf } from './environment.ts';
import { Keywords } from './execute/keywords.ts';
import type { Play } from './model.ts';
import type { Project } from './project.ts';
import { scopeBeforeRun } from './variables/scope.ts';

/** See `Program.connectionOf`. Only a host of the play has its variables and keywords. */
export function connectionOf(
  project: Project,
  { lineage }: Play,
  host: string,
  given: RunView,
  isInPlay: boolean,
): ConnectionSettings | undefined {
  const site = { project, lineage, host };
  const point = { ...standpointOf(site), host, view: given };
  if (!isInPlay) return connectionIfKnown(point, (view) => hostScope({ ...point, view }));
  return connectionIfKnown(
    point,
    (view) => scopeBeforeRun({ ...site, view }),
    (evaluation) => {
      const keywords = new Keywords(evaluation, lineage.play.written);
      return { connection: keywords.value('connection'), port: keywords.value('port') };
    },
  );
}
