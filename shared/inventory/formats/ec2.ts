import { DroverError } from '../../utilities/diagnostic.ts';
import { compareText } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList, type Value } from '../../values/value.ts';
import { safeGroupName } from '../graph.ts';
import { identityOf } from '../variables.ts';
import { Construction, constructionOptions } from './constructed.ts';
import { instanceVariables, namesFrom } from './ec2-instance.ts';
import { evaluate } from './evaluation.ts';
import { PluginOptions } from './plugin-options.ts';
import { type AwsAccess, addSourceHost, type Ec2Service, type Source } from './source.ts';

const spellings = {
  profile: ['profile', 'aws_profile', 'boto_profile'],
  accessKey: ['access_key', 'aws_access_key', 'aws_access_key_id'],
  secretKey: ['secret_key', 'aws_secret_key', 'aws_secret_access_key'],
  token: ['session_token', 'aws_session_token'],
  endpoint: ['endpoint_url', 'aws_endpoint_url'],
  role: ['assume_role_arn', 'iam_role_arn'],
  region: ['region', 'aws_region'],
};
const ownOptions = [
  'regions',
  'filters',
  'include_filters',
  'exclude_filters',
  'strict_permissions',
  'hostnames',
  'allow_duplicated_hosts',
  'hostvars_prefix',
  'hostvars_suffix',
  'use_contrib_script_compatible_ec2_tag_keys',
  'use_contrib_script_compatible_sanitization',
  ...Object.values(spellings).flat(),
];
/** Every run asks AWS, so the cache options have no effect. */
const cacheOptions = ['cache', 'cache_plugin', 'cache_connection', 'cache_prefix', 'cache_timeout'];
const offOnlyOptions = ['use_ssm_inventory', 'route53_enabled'];
const liveStates = ['running', 'pending', 'stopping', 'stopped'];

function readAccess(options: PluginOptions): AwsAccess {
  const text = (names: string[]) => options.text(...names) || undefined;
  const [accessKeyId, secretAccessKey] = [text(spellings.accessKey), text(spellings.secretKey)];
  if (!accessKeyId !== !secretAccessKey) throw options.fault('access_key', 'and "secret_key" must be given together');
  return {
    profile: text(spellings.profile),
    endpoint: text(spellings.endpoint),
    roleArn: text(spellings.role),
    credentials:
      accessKeyId && secretAccessKey
        ? { accessKeyId, secretAccessKey, sessionToken: text(spellings.token) }
        : undefined,
  };
}

function apiFilters(written: Dict): Map<string, string[]> {
  const filters = new Map([['instance-state-name', liveStates]]);
  const text = (value: Value) => (typeof value === 'boolean' ? String(value) : pyStr(value));
  for (const [name, value] of written) filters.set(pyStr(name), (isList(value) ? value : [value]).map(text));
  return filters;
}

/** The variables of each matching instance, in the order of their ids. */
async function findInstances(source: Source, ec2: Ec2Service, options: PluginOptions): Promise<Dict[]> {
  const access = readAccess(options);
  const named = options.list('regions').map(pyStr);
  const regions = named.length > 0 ? named : await ec2.regions(access, options.text(...spellings.region));
  const mayBeForbidden = !options.flag('strict_permissions', true);
  async function query(filterSets: readonly Dict[]): Promise<Map<string, Dict>> {
    const found = new Map<string, Dict>();
    const ask = async (region: string, filters: Dict) => {
      const instances = await ec2.instances(access, { region, filters: apiFilters(filters), mayBeForbidden });
      if (!instances) source.warn(`${source.path}: AWS does not allow listing the instances in ${region}`);
      for (const variables of instances?.map((instance) => instanceVariables(instance, region)) ?? []) {
        found.set(pyStr(variables.get('instance_id') ?? null), variables);
      }
    };
    for (const filters of filterSets) await Promise.all(regions.map((region) => ask(region, filters)));
    return found;
  }
  const filters = options.mapping('filters');
  const others = options.mappings('include_filters');
  const included = await query(filters.size > 0 || others.length === 0 ? [filters, ...others] : others);
  const excluded = await query(options.mappings('exclude_filters'));
  return [...included]
    .filter(([id]) => !excluded.has(id))
    .sort(([a], [b]) => compareText(a, b))
    .map(([, variables]) => variables);
}

const sanitizer = (options: PluginOptions) =>
  options.flag('use_contrib_script_compatible_sanitization')
    ? (name: string) => name.replace(/[^\w-]/g, '_')
    : safeGroupName;

async function hostNames(
  source: Source,
  options: PluginOptions,
  preference: Value,
  variables: Dict,
): Promise<string[]> {
  const names = await rawHostNames(source, options, preference, variables);
  // A colon would split the name in a host pattern.
  return names.map((name) => (name.includes(':') ? sanitizer(options)(name) : name));
}

async function rawHostNames(
  source: Source,
  options: PluginOptions,
  preference: Value,
  variables: Dict,
): Promise<string[]> {
  if (isDict(preference)) {
    const entry = new PluginOptions(preference, ['name', 'prefix', 'separator']);
    const [name, prefix] = [entry.text('name'), entry.text('prefix')];
    if (name === undefined) throw options.fault('hostnames', 'has an entry without "name"');
    const names = await hostNames(source, options, name, variables);
    const [lead] = prefix === undefined ? [] : await hostNames(source, options, prefix, variables);
    return lead === undefined ? names : names.map((each) => lead + (entry.text('separator') ?? '_') + each);
  }
  const [field = '', ...filters] = pyStr(preference).split('|');
  const names = namesFrom(field.trim(), variables);
  if (!names) throw options.fault('hostnames', `cannot use "${field}"`);
  if (filters.length === 0) return names;
  const filtered = names.map((name) =>
    evaluate(
      source,
      new Map([['name', name]]),
      (evaluation) => evaluation.expression(['name', ...filters].join('|')) ?? [],
    ),
  );
  return (await Promise.all(filtered)).flatMap((result) => (isList(result) ? result : [result]).map(pyStr));
}

async function readOptions(source: Source, written: Dict): Promise<PluginOptions> {
  const values = new Map(written);
  for (const name of ownOptions.filter((each) => written.has(each))) {
    const resolved = await evaluate(source, source.extraVars ?? new Map(), (evaluation) =>
      evaluation.resolve(written.get(name) ?? null),
    );
    values.set(name, resolved ?? null);
  }
  const options = new PluginOptions(
    written,
    [...constructionOptions, ...ownOptions, ...cacheOptions, ...offOnlyOptions],
    values,
  );
  for (const name of offOnlyOptions) if (options.flag(name)) throw options.fault(name, 'is not supported');
  return options;
}

/** Reads a file of the `amazon.aws.aws_ec2` plugin. */
export async function readEc2(source: Source, written: Dict): Promise<void> {
  const { graph, ec2 } = source;
  if (!/aws_ec2\.ya?ml$/.test(source.path))
    throw new DroverError('The name of an EC2 inventory must end in "aws_ec2.yml"');
  if (!ec2) throw new DroverError('EC2 cannot be reached from here');
  const options = await readOptions(source, written);
  const construction = new Construction(source, options, sanitizer(options));
  const preferences = options.list('hostnames');
  const [prefix, suffix] = [options.text('hostvars_prefix') ?? '', options.text('hostvars_suffix') ?? ''];
  const group = graph.addGroup('aws_ec2');
  graph.addChild(graph.all, group);
  for (const variables of await findInstances(source, ec2, options)) {
    const names: string[] = [];
    for (const preference of preferences.length > 0 ? preferences : ['dns-name', 'private-dns-name']) {
      if (names.length === 0 || options.flag('allow_duplicated_hosts'))
        names.push(...(await hostNames(source, options, preference, variables)));
    }
    if (options.flag('use_contrib_script_compatible_ec2_tag_keys')) {
      for (const [tag, value] of variables.get('tags') as Dict) variables.set(`ec2_tag_${tag}`, value);
    }
    const renamed: Dict = new Map(Array.from(variables, ([name, value]) => [prefix + name + suffix, value]));
    for (const name of options.flag('allow_duplicated_hosts') ? names : names.slice(0, 1)) {
      const host = addSourceHost(source, name);
      graph.addMember(group, host);
      graph.setComputed(host, renamed);
      await construction.compose(host, renamed);
      await construction.addGroups(host, new Map([...host.variables, ...identityOf(host)]));
    }
  }
}
