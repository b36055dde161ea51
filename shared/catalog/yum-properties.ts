const truth = /^(true|false|0|1|no|yes)$/;
const count = /^\d+$/;
const url = /^(file|https?|ftp):\S*$/;
const urls = /^(file|https?|ftp):\S*(\s+(file|https?|ftp):\S*)*\s*$/;
const text = /^/;

/** What a `yumrepo` may set, with the form of each value. A new repository lists them in this order. */
export const yumProperties: Readonly<Record<string, RegExp>> = {
  descr: text,
  mirrorlist: url,
  baseurl: urls,
  enabled: truth,
  gpgcheck: truth,
  payload_gpgcheck: truth,
  repo_gpgcheck: truth,
  gpgkey: urls,
  mirrorlist_expire: count,
  include: url,
  exclude: text,
  gpgcakey: url,
  includepkgs: text,
  enablegroups: truth,
  module_hotfixes: truth,
  failovermethod: /^(roundrobin|priority)$/,
  keepalive: truth,
  retries: count,
  http_caching: /^(packages|all|none)$/,
  timeout: count,
  metadata_expire: /^(\d+[dhm]?|never)$/,
  protect: truth,
  priority: /^-?\d+$/,
  minrate: count,
  throttle: /^\d+[kMG%]?$/,
  bandwidth: /^\d+[kMG]?$/,
  cost: count,
  proxy: /^(_none_|(file|https?|ftp):\S*)?$/,
  proxy_username: text,
  proxy_password: text,
  s3_enabled: truth,
  sslcacert: text,
  sslverify: truth,
  sslclientcert: text,
  sslclientkey: text,
  metalink: url,
  skip_if_unavailable: truth,
  assumeyes: truth,
  deltarpm_percentage: count,
  deltarpm_metadata_percentage: count,
  username: text,
  password: text,
};

export const isYumTruth = (property: string): boolean => yumProperties[property] === truth;
