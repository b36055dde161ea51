import type { ManifestSource, Program, ProgramOptions, ProgramServices, RunView, TaskRun } from '../../engine/api.ts';
import {
  type CodedOutcome,
  type CodedTask,
  codedProgram,
  gatheringTask,
  type ReachHost,
} from '../../engine/coded-program.ts';
import { memoized } from '../../utilities/cache.ts';
import { settle } from '../../utilities/suspend.ts';
import { toDict } from '../../values/plain.ts';
import type { Catalog } from '../api.ts';
import { createCompiler } from '../compiler.ts';
import { eyamlKeysAmong } from '../hiera/eyaml-keys.ts';
import { hostFacts, surveyHost } from './facts/host-facts.ts';
import type { Division } from './hosted/description.ts';
import { modulesRuby, NodeCompiler } from './node-compiler.ts';
import { prepareCatalog } from './prepare.ts';
import { usualScope } from './scope.ts';
import { compilerOptions } from './source.ts';
import type { CatalogStore, NodeExports } from './stored.ts';
import { applyCatalog } from './transaction.ts';

const surveyVariable = 'drover_puppet_survey';
const rubyFactsVariable = 'drover_puppet_ruby_facts';

const nodeName = (host: string) => host.toLowerCase();

/** Every host stores its exports before any collects, so the hosts of one run see each other's. */
export function loadManifest(
  source: ManifestSource,
  options: ProgramOptions,
  services: ProgramServices,
  catalogs: CatalogStore,
): Program {
  const { checkMode: isNoop, runTags: tags, skipTags, verbosity } = options.settings;
  const compiling = compilerOptions(source, options, (message) => services.warn(message));
  const compiler = createCompiler({ ...compiling, onLoad: services.onLoad });
  const scope = source.scope ?? usualScope(compiling.manifest, options, catalogs.isShared);
  /** What the first pass found, for as long as this executor has the host. Its successor compiles again. */
  const drafts = new Map<string, Catalog>();

  /** Read once for all hosts of a step. Under noop, what the run's hosts would export replaces what they did. */
  const storedExports = memoized(async (view: RunView): Promise<NodeExports[]> => {
    const inRun = new Set(view.playHosts.map(nodeName));
    const tried = isNoop ? (await catalogs.exportsIn(scope, true)).filter(({ node }) => inRun.has(node)) : [];
    const byNode = new Map([...(await catalogs.exportsIn(scope, false)), ...tried].map((one) => [one.node, one]));
    return [...byNode.values()].sort((a, b) => (a.node < b.node ? -1 : 1));
  });

  const secrets = { eyamlKeys: eyamlKeysAmong(options.vaultSecrets), noteSecret: services.noteSecret };
  const rubyOf = modulesRuby(services.onLoad);

  async function compilerFor(reach: ReachHost, { view, host }: TaskRun, surveyed: string, rubyFacts?: string) {
    const name = nodeName(host);
    const facts = await hostFacts(reach(), await settle(() => view.hostState(host).facts), surveyed);
    return new NodeCompiler(
      compiler,
      { name, reach, facts, secrets, modules: rubyOf(await compiler.modulesOf(name)) },
      rubyFacts,
    );
  }

  async function storeExports(reach: ReachHost, run: TaskRun): Promise<CodedOutcome> {
    const node = nodeName(run.host);
    const surveyed = await surveyHost(reach(), await compiler.modulesOf(node));
    const own = await compilerFor(reach, run, surveyed);
    const draft = await own.compile({ exported: [], isDraft: true });
    const { environment, exports } = draft;
    await catalogs.saveExports(scope, { node, environment, exports }, isNoop);
    drafts.set(run.host, draft);
    return {
      result: toDict({ changed: false, environment, exports: exports.length }),
      // Any executor must then compile from the same facts, and make the same requests to the host.
      changes: [
        { layer: 'variables', values: toDict({ [surveyVariable]: surveyed, [rubyFactsVariable]: own.rubyFacts }) },
      ],
    };
  }

  async function finalCatalog(own: NodeCompiler, { view, host }: TaskRun): Promise<Catalog> {
    const draft = drafts.get(host) ?? (await own.compile({ exported: [], isDraft: true }));
    drafts.delete(host);
    if (!draft.collectsExports) return draft;
    const exported = (await storedExports(view)).flatMap(({ environment, exports }) =>
      environment === draft.environment ? exports : [],
    );
    return own.compile({ exported });
  }

  async function apply(reach: ReachHost, run: TaskRun): Promise<CodedOutcome> {
    const { variables } = await settle(() => run.view.hostState(run.host));
    const own = await compilerFor(
      reach,
      run,
      String(variables.get(surveyVariable)),
      variables.get(rubyFactsVariable)?.toString(),
    );
    const catalog = await finalCatalog(own, run);
    async function host(division: Division) {
      const server = await own.server();
      return server && (await import('./hosted/hosting.ts')).openCatalog(server, reach, division);
    }
    const ready = await prepareCatalog(
      await own.resolveDeferred(catalog, isNoop),
      (url) => compiler.findFile(url, catalog.environment),
      reach().warn,
      host,
    );
    if (!isNoop) await catalogs.saveCatalog(scope, catalog);
    const how = { reach, isNoop, tags, skipTags, isVerbose: verbosity > 0 };
    return { result: await applyCatalog(ready, { ...how, progress: (item) => run.progress(item) }) };
  }

  const tasks: CodedTask[] = [
    gatheringTask(options),
    { name: 'Compile the catalog', action: 'compile', run: storeExports },
    { name: 'Apply the catalog', action: 'apply', run: apply },
  ];
  return codedProgram({ pattern: 'all', fingerprint: compiler.fingerprint, tasks }, options, services);
}
