const octet = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const quad = `${octet}(\\.${octet}){3}`;
const version4 = `\\A${quad}`;
const prefix4 = '\\/(3[0-2]|[12]?\\d)';
const group = '\\h{1,4}';
const label = '[a-zA-Z\\d]([a-zA-Z\\d-]*[a-zA-Z\\d])?';
const slash = '[\\\\\\/]';
const modeClause = '([ugoa]*([-+=]([rwxXst]*|[ugo]))+|[-+=][0-7]+)';

/** The ways to write an address with `before` groups in front of its "::". Two groups may be written as in IPv4. */
function shortened(before: number): string {
  const endings = [
    ...(before < 7 ? [`(${group}:){0,${6 - before}}${group}`] : []),
    ...(before < 6 ? [`(${group}:){0,${5 - before}}${quad}`] : []),
  ];
  return `${before === 0 ? ':' : `(${group}:){${before}}`}:(${[...endings, ''].join('|')})`;
}

const hextets = `((${group}:){6}(${group}:${group}|${quad})|${[0, 1, 2, 3, 4, 5, 6, 7].map(shortened).join('|')})`;
const version6 = `\\A${hextets}`;

/** The commonest types of stdlib, for a project that does not carry that module. */
export const stdlibTypes = `
type Stdlib::Unixpath = Pattern[/\\A\\/(?!\\/)[^\\n\\x00]*\\z/]
type Stdlib::Windowspath = Pattern[/\\A([a-zA-Z]:${slash}|${slash}{2}[^\\\\\\/]+${slash}[^\\\\\\/]).*\\z/]
type Stdlib::Absolutepath = Variant[Stdlib::Windowspath, Stdlib::Unixpath]
type Stdlib::Filemode = Pattern[/\\A([0-7]{1,4}|${modeClause}(,${modeClause})*)\\z/]
type Stdlib::Port = Integer[0, 65535]
type Stdlib::Port::Privileged = Integer[1, 1023]
type Stdlib::Port::Unprivileged = Integer[1024, 65535]
type Stdlib::Fqdn = Pattern[/\\A${label}(\\.${label})*\\z/]
type Stdlib::IP::Address::V4::Nosubnet = Pattern[/${version4}\\z/]
type Stdlib::IP::Address::V4::CIDR = Pattern[/${version4}${prefix4}\\z/]
type Stdlib::IP::Address::V4 = Pattern[/${version4}(${prefix4})?\\z/]
type Stdlib::IP::Address::V6::Nosubnet = Pattern[/${version6}\\z/]
type Stdlib::IP::Address::V6 = Pattern[/${version6}(\\/(12[0-8]|1[01]\\d|[1-9]?\\d))?\\z/]
type Stdlib::IP::Address::Nosubnet = Variant[Stdlib::IP::Address::V4::Nosubnet, Stdlib::IP::Address::V6::Nosubnet]
type Stdlib::IP::Address = Variant[Stdlib::IP::Address::V4, Stdlib::IP::Address::V6]
type Stdlib::Host = Variant[Stdlib::Fqdn, Pattern[/^${quad}(\\/(${quad}|\\d+))?$/, /${hextets}(%.+)?\\s*$/]]
type Stdlib::HTTPUrl = Pattern[/(?i:\\Ahttps?:\\/\\/.*\\z)/]
type Stdlib::HTTPSUrl = Pattern[/(?i:\\Ahttps:\\/\\/.*\\z)/]
type Stdlib::Ensure::Service = Enum['running', 'stopped']
type Stdlib::Ensure::File = Enum['present', 'file', 'directory', 'link', 'absent']
`;
