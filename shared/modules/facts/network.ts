import { posix } from 'node:path';
import { Script, sh } from '../../transport/script.ts';
import { groupBy } from '../../utilities/groups.ts';
import type { PlainObject } from '../../values/plain.ts';
import { type Collector, fieldsOf, heading, ifPresent, type Survey, under } from './survey.ts';

const net = '/sys/class/net';
const linkTypes: Readonly<Record<string, string>> = {
  1: 'ether',
  32: 'infiniband',
  512: 'ppp',
  772: 'loopback',
  65534: 'tunnel',
};

interface Address {
  readonly device: string;
  /** The device, or an alias such as `eth0:1`. */
  readonly label: string;
  readonly family: string;
  readonly fields: { readonly address: string } & Readonly<Record<string, string | undefined>>;
}

const wordAfter = (words: readonly string[], keyword: string) =>
  words.includes(keyword) ? words[words.indexOf(keyword) + 1] : undefined;

const dotted = (bits: number) => [24, 16, 8, 0].map((shift) => (bits >>> shift) & 255).join('.');

/** Reads a line of `ip -o addr`. */
function parseAddress(line: string): Address {
  const words = fieldsOf(line.split('\\')[0] ?? '');
  const [, device = '', family = '', local = ''] = words;
  const [address = '', ownPrefix] = local.split('/');
  const prefix = ownPrefix ?? wordAfter(words, 'peer')?.split('/')[1] ?? (family === 'inet' ? '32' : '128');
  if (family !== 'inet')
    return { device, label: device, family, fields: { address, prefix, scope: wordAfter(words, 'scope') } };
  const mask = prefix === '0' ? 0 : -1 << (32 - Number(prefix));
  const bits = address.split('.').reduce((sum, octet) => (sum << 8) | Number(octet), 0);
  const broadcast = wordAfter(words, 'brd') ?? '';
  const fields = { address, broadcast, netmask: dotted(mask), network: dotted(bits & mask), prefix };
  return { device, label: words.at(-1) ?? device, family, fields };
}

function aggregateFacts(survey: Survey, folder: string): PlainObject {
  const text = (file: string) => survey.text(`${folder}/${file}`);
  if (text('bridge/bridge_id')) {
    return { type: 'bridge', id: text('bridge/bridge_id'), stp: text('bridge/stp_state') === '1' };
  }
  if (!text('bonding/mode')) return {};
  const setting = (name: string) => text(`bonding/${name}`)?.split(' ')[0];
  return {
    type: 'bonding',
    slaves: text('bonding/slaves')?.split(' ') ?? [],
    ...Object.fromEntries(['mode', 'miimon', 'lacp_rate', 'primary'].map((name) => [name, setting(name)])),
  };
}

function linkFacts(survey: Survey, device: string): PlainObject {
  const folder = `${net}/${device}`;
  const text = (file: string) => survey.text(`${folder}/${file}`);
  const linked = (file: string) => {
    const target = survey.links.get(`${folder}/${file}`);
    return target && posix.basename(target);
  };
  return {
    device,
    macaddress: text('address') === '00:00:00:00:00:00' ? undefined : text('address'),
    mtu: survey.number(`${folder}/mtu`),
    active: text('operstate') !== 'down',
    module: linked('device/driver/module'),
    type: linkTypes[text('type') ?? ''] ?? 'unknown',
    ...aggregateFacts(survey, folder),
    perm_macaddress: text('bonding_slave/perm_hwaddr'),
    pciid: linked('device'),
    speed: survey.number(`${folder}/speed`),
    promisc: (Number(text('flags')) & 0x100) !== 0,
  };
}

const askEthtool = ifPresent(
  'ethtool',
  sh`for drover_path in ${Script.verbatim(net)}/*/mtu; do drover_path=\${drover_path%/*}; for drover_flag in k T; do
drover_answer=$(ethtool -$drover_flag "\${drover_path##*/}") && ${heading(sh`"$drover_path -$drover_flag"`)} && printf %s "$drover_answer"
done; done`,
);

function ethtoolFacts(survey: Survey, device: string): PlainObject {
  const [features, stamps] = ['k', 'T'].map((flag) => survey.text(`${net}/${device} -${flag}`));
  const settings = [...(features ?? '').matchAll(/^\s*(.+?): (.+)$/gm)];
  const named = (pattern: RegExp) => stamps?.match(pattern)?.map((name) => name.toLowerCase()) ?? [];
  const clock = stamps?.match(/(?<=PTP Hardware Clock: )\d+/)?.[0];
  return {
    features:
      features && Object.fromEntries(settings.map(([, name = '', value]) => [name.replaceAll('-', '_'), value])),
    timestamping: stamps && named(/(?<=SOF_TIMESTAMPING_)\w+/g),
    hw_timestamp_filters: stamps && named(/(?<=HWTSTAMP_FILTER_)\w+/g),
    phc_index: clock && Number(clock),
  };
}

function addressFacts(own: readonly Address[]): PlainObject {
  const [ipv4, ...others] = own.filter(({ family }) => family === 'inet').map(({ fields }) => fields);
  const ipv6 = own.filter(({ family }) => family === 'inet6').map(({ fields }) => fields);
  return { ipv4, ipv4_secondaries: others.length > 0 ? others : undefined, ipv6: ipv6.length > 0 ? ipv6 : undefined };
}

/** The addresses that Ansible asks a route for. `route get` only looks at the kernel's table: nothing is sent. */
const outside = { 4: '8.8.8.8', 6: '2404:6800:400a:800::1012' };
type Version = keyof typeof outside;

/** One process answers all, except with BusyBox, which has no batches. Old versions give up after a missing route. */
function askIp(version: Version): Script {
  const questions = ['addr show', 'route show table local', `route get ${outside[version]}`];
  return sh`drover_answers=$(ip -${version} -o -batch - <<END\n${Script.verbatim(questions.join('\n'))}\nEND\n)
if [ -n "$drover_answers" ]; then printf '%s\\n' "$drover_answers"
else for drover_question in ${questions}; do ip -${version} -o $drover_question; done; fi`;
}

function readIp(survey: Survey, version: Version) {
  const lines = survey.lines(`ip${version}`);
  // The route to a local address comes last, and looks like a line of the local table.
  const table = lines.at(-1)?.startsWith(`local ${outside[version]} `) ? lines.slice(0, -1) : lines;
  return {
    addresses: lines.filter((line) => /^\d+: /.test(line)).map(parseAddress),
    local: [...new Set(table.flatMap((line) => /^local (\S+)/.exec(line)?.[1] ?? []))],
    route: lines.find((line) => line.startsWith(`${outside[version]} `)) ?? '',
  };
}

type IpAnswers = ReturnType<typeof readIp>;

const withoutLoopback = ({ addresses }: IpAnswers) =>
  addresses.map(({ fields }) => fields.address).filter((address) => !/^(127\.|::1$)/.test(address));

function defaultRoute(survey: Survey, { route: line, addresses }: IpAnswers): PlainObject {
  const words = fieldsOf(line);
  const [device, source] = [wordAfter(words, 'dev'), wordAfter(words, 'src')];
  const route = { gateway: wordAfter(words, 'via'), interface: device, address: source };
  const own = addresses.find(({ fields }) => fields.address === source);
  if (!own) return route;
  const { macaddress = '', mtu, type } = linkFacts(survey, own.device);
  return { ...route, ...own.fields, macaddress, mtu, type, alias: own.family === 'inet' ? own.label : undefined };
}

export const network: Collector = {
  aliases: ['interfaces', 'default_ipv4', 'default_ipv6', 'all_ipv4_addresses', 'all_ipv6_addresses'],
  requires: ['distribution', 'platform'],
  needs: () => ({
    files: [
      ...under(`${net}/*`, 'address mtu operstate type speed flags bridge/bridge_id bridge/stp_state'),
      ...under(`${net}/*/bonding`, 'slaves mode miimon lacp_rate primary'),
      `${net}/*/bonding_slave/perm_hwaddr`,
    ],
    paths: [`${net}/*/brif/*`],
    links: under(`${net}/*`, 'device device/driver/module'),
    commands: { ip: sh`command -v ip`, ip4: askIp(4), ip6: askIp(6), ethtool: askEthtool },
  }),
  collect(survey) {
    if (!survey.text('ip')) return {};
    const [v4, v6] = [readIp(survey, 4), readIp(survey, 6)];
    const addresses = groupBy([...v4.addresses, ...v6.addresses], ({ label }) => label);
    const devices = new Set(survey.matching(/^\/sys\/class\/net\/([^/]+)\/mtu$/).flat());
    const ports = groupBy(survey.matching(/^\/sys\/class\/net\/([^/]+)\/brif\/(.*)$/), ([bridge]) => bridge);
    const names = [...new Set([...devices, ...addresses.keys()])];
    const describe = (name: string) => ({
      ...(devices.has(name) && { ...linkFacts(survey, name), ...ethtoolFacts(survey, name) }),
      interfaces: survey.has(`${net}/${name}/bridge/bridge_id`)
        ? (ports.get(name) ?? []).map(([, port = '']) => port)
        : undefined,
      ...addressFacts(addresses.get(name) ?? []),
    });
    return {
      interfaces: names.map((name) => name.replaceAll(':', '_')),
      ...Object.fromEntries(names.map((name) => [name.replace(/[:-]/g, '_'), describe(name)])),
      default_ipv4: defaultRoute(survey, v4),
      default_ipv6: defaultRoute(survey, v6),
      all_ipv4_addresses: withoutLoopback(v4),
      all_ipv6_addresses: withoutLoopback(v6),
      locally_reachable_ips: { ipv4: v4.local, ipv6: v6.local },
    };
  },
};
