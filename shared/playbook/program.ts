import type {
  AdHocTask,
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
  readonly fingerprint: string;
  readonly includedFiles: IncludedFiles;

  constructor(
    readonly project: Project,
    readonly plays: readonly Play[],
  ) {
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

  pluginFolders() {
    return [...this.project.folders];
  }

  findCollection(name: string) {
    return this.project.findCollection(name);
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

export function playbookProgram(
  playbooks: readonly string[],
  options: ProgramOptions,
  services: ProgramServices,
): Program {
  const project = new Project(options, services, playbooks);
  return new LoadedProgram(project, loadPlaybooks(project, playbooks));
}

export function adHocTaskProgram(task: AdHocTask, options: ProgramOptions, services: ProgramServices): Program {
  const project = new Project(options, services, []);
  return new LoadedProgram(project, [loadAdHoc(project, task)]);
}

/** What one of those gave, with all that the language knows about it. */
export function loaded(program: Program): LoadedProgram {
  if (program instanceof LoadedProgram) return program;
  throw new TypeError('This program was not loaded from playbooks');
}
