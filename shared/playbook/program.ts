import type {
  IncludedFiles,
  Inclusion,
  PlayNode,
  Program,
  ProgramOptions,
  ProgramServices,
  Rehearsal,
  RunView,
  Surroundings,
  TaskNode,
  TaskPlace,
  TaskRun,
} from '../engine/api.ts';
import { isFile, isFolder } from '../utilities/files.ts';
import { connectionOf } from './connection.ts';
import { execute } from './execute/execute.ts';
import { outline, rehearse } from './execute/rehearse.ts';
import { expandInclusion } from './load/expand.ts';
import { loadAdHoc, loadPlaybooks } from './load/playbook.ts';
import { asPlay, asTask, type Play } from './model.ts';
import { planPlay, planTask } from './plan.ts';
import { Project } from './project.ts';

export class LoadedProgram implements Program {
  readonly plays: readonly Play[];
  readonly fingerprint: string;
  readonly includedFiles: IncludedFiles;

  constructor(readonly project: Project) {
    const { source } = project.options;
    if (!('adHoc' in source || 'playbooks' in source)) throw new TypeError('This source is not a playbook');
    this.plays = 'adHoc' in source ? [loadAdHoc(project, source.adHoc)] : loadPlaybooks(project, source.playbooks);
    this.fingerprint = project.seal();
    const staticCount = project.keptFiles.size;
    this.includedFiles = {
      list: () => [...project.includedFolders, ...[...project.keptFiles].slice(staticCount)],
      keep(paths) {
        for (const path of paths) {
          if (isFile(path)) project.loader.bytesOf(path);
          else if (isFolder(path)) project.addRoleFolder(path);
        }
      },
    };
  }

  planPlay(play: PlayNode, view: RunView, surroundings: Surroundings) {
    return planPlay(this.project, asPlay(play), view, surroundings);
  }

  planTask(place: TaskPlace) {
    return planTask(this.project, place);
  }

  connectionOf(host: string, view: RunView, play?: PlayNode) {
    const node = play ?? this.plays[0];
    return node && connectionOf(this.project, asPlay(node), host, view, play !== undefined);
  }

  execute(run: TaskRun) {
    return execute(this.project, run);
  }

  outline(task: TaskNode) {
    return outline(this.project, asTask(task));
  }

  rehearse(run: TaskRun, rehearsal: Rehearsal) {
    return rehearse(this.project, run, rehearsal);
  }

  expand(task: TaskNode, inclusion: Inclusion) {
    return expandInclusion(this.project, asTask(task), inclusion);
  }
}

export async function loadProgram(options: ProgramOptions, services: ProgramServices): Promise<Program> {
  return new LoadedProgram(new Project(options, services));
}

/** What `loadProgram` gave, with all that the language knows about it. */
export function loaded(program: Program): LoadedProgram {
  if (program instanceof LoadedProgram) return program;
  throw new TypeError('This program was not loaded from playbooks');
}
