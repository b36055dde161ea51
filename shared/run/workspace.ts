import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { CatalogStore } from '../catalog/apply/stored.ts';
import { expandPath } from '../config/option.ts';
import type { Program, ProgramOptions } from '../engine/api.ts';
import { DataLoader } from '../formats/loader.ts';
import { KnownSecrets } from '../formats/secrets.ts';
import { Vault } from '../formats/vault.ts';
import { localInventory } from '../inventory/local.ts';
import type { Ec2Service } from '../inventory/sources.ts';
import type { CloudSecrets } from '../template/api.ts';
import type { TransportOptions } from '../transport/api.ts';
import type { InstanceService } from '../transport/ssm/api.ts';
import { createTransport } from '../transport/transport.ts';
import { type LoadListener, statIfPresent, withFile } from '../utilities/files.ts';
import type { Value } from '../values/value.ts';
import type { Workspace } from './api.ts';
import { frontEndOf } from './front-ends.ts';

export interface WorkspaceServices {
  readonly cloud: CloudSecrets;
  /** Needed to apply a manifest. */
  readonly catalogs?: CatalogStore | undefined;
  readonly onLoad?: LoadListener | undefined;
  readonly ec2?: (Ec2Service & InstanceService) | undefined;
  readonly transport?: Partial<TransportOptions> | undefined;
}

/** A link appears whole or not at all, so of two processes one wins and both read the same. */
function createOnce(path: string, content: string): string {
  return withFile('write', path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const draft = `${path}.${randomUUID()}`;
    writeFileSync(draft, content, { mode: 0o600 });
    try {
      linkSync(draft, path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      rmSync(draft);
    }
    return readFileSync(path, 'utf8');
  });
}

/** How the transport reads keys and SSH's configuration on this machine. */
export const fileReader =
  (cwd: string): TransportOptions['readFile'] =>
  (written) => {
    const path = resolve(cwd, written);
    return statIfPresent(path) && withFile('read', path, () => readFileSync(path));
  };

function givenSecrets(options: ProgramOptions): KnownSecrets {
  const { decrypted = [], vaultSecrets, promptAnswers, connectionPassword = '', becomePassword = '' } = options;
  const secrets = new KnownSecrets();
  secrets.add([...decrypted, ...vaultSecrets.map(({ password }) => password), connectionPassword, becomePassword]);
  secrets.add([...(promptAnswers?.values() ?? [])]);
  return secrets;
}

/** The project's files where they are. The project is loaded once, however often it is asked for. */
export function localWorkspace(options: ProgramOptions, services: WorkspaceServices): Workspace {
  const { cloud, catalogs, ec2, transport, onLoad } = services;
  const { cwd, env, settings } = options;
  const secrets = givenSecrets(options);
  const noteSecret = (value: Value): void => secrets.add(value);
  const vault = new Vault(options.vaultSecrets, { matchIds: settings.vaultIdMatch, onOpen: noteSecret });
  const loaderFor = (warn: (message: string) => void, onLoad?: LoadListener): DataLoader =>
    new DataLoader(vault, { warn, onLoad, duplicateDictKey: settings.duplicateDictKey });
  const frontEnd = frontEndOf(options, catalogs);
  const folder = frontEnd.baseFolder;
  const loaders = { loader: loaderFor(() => {}, onLoad), passingLoader: loaderFor(() => {}) };
  const inventory = localInventory(options, { ...loaders, folder, ec2, noteSecret });
  const { varsPlugins } = inventory;
  const readFile = fileReader(cwd);
  let program: Promise<Program> | undefined;
  async function loadProgram(warn: (message: string) => void): Promise<Program> {
    const onPluginFolder = (found: string) => varsPlugins.addFolder(found);
    const loaded = await frontEnd.load({ cloud, warn, onLoad, vault, noteSecret, onPluginFolder });
    varsPlugins.seal();
    await varsPlugins.load(warn);
    return loaded;
  }
  return {
    options,
    secrets,
    loadProgram(warn) {
      program ??= loadProgram(warn);
      return program;
    },
    openInventory: inventory.open,
    resolveInventory: (warn, isRefresh) => inventory.resolve(loaderFor(warn), warn, isRefresh),
    openTransport: (warn, startedAt = Date.now(), trace = undefined) =>
      createTransport({
        trace,
        env,
        warn,
        localFolder: folder,
        waitUntil: options.waitSeconds ? startedAt + options.waitSeconds * 1000 : undefined,
        readFile,
        instances: ec2,
        ...transport,
      }),
    openRoutes: async () =>
      (await import('../transport/ssh/destination.ts')).destinations({ env, warn() {}, readFile, ...transport }),
    createOnce: async (path, content) => createOnce(path, content),
    forWriting: (path) => expandPath(path, folder, env),
    userPaths: (text) => text,
    collectWrites: async () => [],
    async applyWrites() {},
    async close() {},
  };
}
