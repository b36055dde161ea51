import { basename, dirname, resolve } from 'node:path';
import { DroverError, undefinedOnFault } from '../utilities/diagnostic.ts';
import { statIfPresent } from '../utilities/files.ts';
import { settle } from '../utilities/suspend.ts';
import type { Catalog, CompileRequest, Compiler, CompilerOptions } from './api.ts';
import { NodeCompilation } from './build/compilation.ts';
import { finish, withCallsMade } from './build/finish.ts';
import { installationAdvice } from './control-repository.ts';
import { classify } from './enc.ts';
import { Environment } from './environment.ts';
import { dataFolders } from './hiera/config.ts';

const ownFolders = (environment: Environment): string[] => [
  ...environment.folders,
  ...environment.hieraConfigs.flatMap((config) => dataFolders(config, environment)),
];

/** A classifier may choose any of them. A faulty one fails only the nodes that are sent to it. */
function siblingFolders(environment: Environment): string[] {
  return environment.siblingNames.flatMap(
    (name) => undefinedOnFault(() => ownFolders(environment.sibling(name))) ?? resolve(environment.root, '..', name),
  );
}

function foldersOf(environment: Environment, { enc, cwd }: CompilerOptions): string[] {
  const all = ownFolders(environment);
  if (enc) all.push(dirname(resolve(cwd, enc)), ...siblingFolders(environment));
  const folders = [...new Set(all)].filter((folder) => statIfPresent(folder));
  return folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
}

/** How to install the Puppetfile's modules, if any are missing. */
export const adviceFor = (environment: Environment): string | undefined =>
  environment.remember('puppetfile', () =>
    installationAdvice(environment.root, (name) => environment.moduleFolder(name)),
  );

function withInstallationAdvice(error: DroverError, environment: Environment): DroverError {
  const remedy = /^(Could not find|Unknown) /.test(error.message) && adviceFor(environment);
  return remedy ? new DroverError(error.message, { at: error.at, remedy }) : error;
}

export function createCompiler(options: CompilerOptions): Compiler {
  const environment = new Environment(options);
  const warned = new Set<string>();
  const warnOnce = (message: string) => {
    if (!warned.has(message)) options.warn(message);
    warned.add(message);
  };

  async function compile(request: CompileRequest): Promise<Catalog> {
    const classification = await classify(request.node, options);
    const chosen = environment.sibling(classification.environment ?? environment.name);
    const advice = adviceFor(chosen);
    if (advice) warnOnce(advice);
    try {
      if (chosen !== environment && !environment.hasSiblings) {
        const cause = `The ENC chose the environment "${chosen.name}", but the manifest is in no folder "environments"`;
        warnOnce(`${cause}. The same code is used under that name.`);
      }
      return await settle(() => {
        const compilation = new NodeCompilation(chosen, request, warnOnce);
        compilation.run(classification);
        return finish(compilation);
      });
    } catch (error) {
      if (error instanceof DroverError) throw withInstallationAdvice(error, chosen);
      if (!(error instanceof RangeError)) throw error;
      throw new DroverError(`The manifest is too deeply nested or makes too large a value (${error.message})`, {
        remedy: 'Look for a function, a type alias or data that refers to itself without end.',
      });
    }
  }

  return {
    fingerprint: environment.fingerprint,
    folders: foldersOf(environment, options),
    async modulesOf(node) {
      const chosen = environment.hasSiblings ? (await classify(node, options)).environment : undefined;
      const own = environment.sibling(chosen ?? environment.name);
      return own.remember('modules', () =>
        own.moduleFolders.filter((path) => own.moduleFolder(basename(path)) === path),
      );
    },
    findFile(puppetUrl, name = environment.name) {
      const path = /^puppet:\/\/[^/]*\/modules\/(.+)$/s.exec(puppetUrl)?.[1];
      return path === undefined ? undefined : environment.sibling(name).findInModule('files', path);
    },
    compile,
    resolveDeferred: (catalog, request, viewHost) =>
      settle(() => {
        const compilation = new NodeCompilation(
          environment.sibling(catalog.environment),
          { ...request, host: viewHost() },
          warnOnce,
        );
        compilation.setTopVariables(new Map());
        return { ...catalog, resources: catalog.resources.map((resource) => withCallsMade(resource, compilation.top)) };
      }),
  };
}
