import type { ProgramOptions } from '../shared/engine/api.ts';
import { underLimit } from '../shared/engine/limit.ts';
import { listProgram } from '../shared/playbook/listing.ts';
import { workspaceWithoutRun } from '../shared/requests/workspace.ts';
import { ExitCode } from '../shared/utilities/diagnostic.ts';
import { print, warn } from './output/terminal.ts';

export interface ListingFlags {
  readonly syntaxCheck?: boolean;
  readonly listHosts?: boolean;
  readonly listTasks?: boolean;
  readonly listTags?: boolean;
}

/** The project and its inventory, for commands that run nothing. */
export async function openProject(options: ProgramOptions) {
  const workspace = workspaceWithoutRun(options);
  const inventory = workspace.openInventory(await workspace.resolveInventory(warn));
  return { workspace, inventory, ...underLimit(inventory, options, warn) };
}

export async function listPlaybooks(options: ProgramOptions, flags: ListingFlags): Promise<number> {
  const { workspace, inventory, limit } = await openProject(options);
  const listing = { inventory, limit, hosts: flags.listHosts, tasks: flags.listTasks, tags: flags.listTags };
  print(listProgram(await workspace.loadProgram(warn), listing).replace(/\n$/, ''));
  return ExitCode.ok;
}

export async function listHosts(options: ProgramOptions, pattern: string): Promise<number> {
  const hosts = (await openProject(options)).hostsOf(pattern);
  print([`  hosts (${hosts.length}):`, ...hosts.map((host) => `    ${host}`)].join('\n'));
  return ExitCode.ok;
}
