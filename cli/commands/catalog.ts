import { Command } from 'commander';
import { toDot } from '../../shared/catalog/apply/graph.ts';
import { relationshipGraph } from '../../shared/catalog/apply/prepare.ts';
import { catalogJson } from '../../shared/catalog/catalog-json.ts';
import { createCompiler } from '../../shared/catalog/compiler.ts';
import { eyamlKeysAmong, readEyamlKeys } from '../../shared/catalog/hiera/eyaml-keys.ts';
import { DefinedFacts } from '../../shared/catalog/ruby-types/facts.ts';
import { parseRubyYaml } from '../../shared/catalog/values/yaml.ts';
import { compilerOptions } from '../../shared/config/run-options.ts';
import { parseJson } from '../../shared/formats/json.ts';
import type { Options } from '../../shared/requests/api.ts';
import { manifestOptions } from '../../shared/requests/drafts.ts';
import { DroverError, ExitCode } from '../../shared/utilities/diagnostic.ts';
import { readSourceFile, sourceFileText } from '../../shared/utilities/files.ts';
import { type Dict, isDict } from '../../shared/values/value.ts';
import { addOptions, addStackOption, examples } from '../flags.ts';
import { warn } from '../output/terminal.ts';
import { forgetNode, type StoredFlags, showStored } from '../stored-catalogs.ts';

interface Flags extends StoredFlags, Options {
  readonly node?: string;
  readonly graph?: boolean;
  readonly forget?: string;
  readonly stored?: string;
  readonly facts?: string;
}

function readFacts(file: string | undefined): Dict {
  if (file === undefined) return new Map();
  const text = sourceFileText(readSourceFile(file), file);
  const facts = /\.ya?ml$/.test(file) ? parseRubyYaml(text, file) : parseJson(text, { file });
  if (isDict(facts)) return facts;
  throw new DroverError(`${file} does not hold an object of facts`, { remedy: 'Give what "facter --json" prints.' });
}

/** As in Puppet, the given facts are all there are. */
function warningOfModuleFacts(moduleFolders: readonly string[]): (name: string) => void {
  const defined = new DefinedFacts(moduleFolders);
  return (name) => {
    const definer = defined.definerOf(name);
    if (definer?.isLikely) warn(`The fact ${name} of ${definer.path} is not in --facts, so it is undef.`);
  };
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover catalog')
    .description("Compiles a Puppet manifest for one node, and prints the catalog as Puppet's JSON.")
    .addHelpText('after', examples('drover catalog site.pp --node web1.example.org --facts web1.json'))
    .argument('[manifest]', 'a .pp file, or a folder of them')
    .option('--node <name>', "the node's name")
    .option('--facts <file>', "the node's facts, as JSON or YAML")
    .option('--graph', "print the relationships in Graphviz's DOT instead")
    .option('--stored <node>', 'print the catalog that was last applied to this node')
    .option('--forget <node>', "delete this node's stored catalog, and retire its exports")
    .option('--scope <name>', 'for --stored and --forget, if several inventories have the node');
  const flags = addStackOption(addOptions(command, compilerOptions)).parse(argv, { from: 'user' }).opts<Flags>();
  if (flags.forget !== undefined) return forgetNode(flags.forget, flags);
  if (flags.stored !== undefined) return showStored(flags.stored, flags);
  const [manifest] = command.args;
  if (manifest === undefined || flags.node === undefined) {
    throw new DroverError('Compiling needs a manifest and --node.', { remedy: 'See "drover catalog --help".' });
  }
  const options = { ...manifestOptions(flags), manifest, cwd: process.cwd(), env: process.env, warn };
  const compiler = createCompiler(options);
  try {
    const onMissingFact = warningOfModuleFacts(await compiler.modulesOf(flags.node));
    const catalog = await compiler.compile({
      node: flags.node,
      facts: readFacts(flags.facts),
      exported: [],
      onMissingFact,
      eyamlKeys: eyamlKeysAmong(readEyamlKeys(options)),
    });
    const text = flags.graph
      ? toDot(await relationshipGraph(catalog, warn))
      : catalogJson(catalog, compiler.fingerprint);
    process.stdout.write(`${text}\n`);
    return ExitCode.ok;
  } catch (error) {
    // Puppet has one exit code for faulty input, where a faulty YAML file would give Ansible's.
    if (!(error instanceof DroverError)) throw error;
    throw new DroverError(error.message, { at: error.at, remedy: error.remedy });
  }
}
