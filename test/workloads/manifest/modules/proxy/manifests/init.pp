# nginx, set up the way Forge modules do it: ERB templates, a Ruby function, concat and defined types.
class proxy (
  Hash[String, Array[String]] $upstreams = {},
  Stdlib::Absolutepath        $folder    = '/etc/nginx',
  Hash                        $settings  = { 'sendfile' => 'on', 'keepalive_timeout' => '65s', 'server_tokens' => 'off' },
) {
  File { owner => 'root', group => 'root', mode => '0644', require => Package['nginx'], notify => Service['nginx'] }

  package { 'nginx': ensure => installed }
  file { ['conf.d', 'conf.stream.d', 'conf.mail.d', 'sites-available', 'snippets', 'streams-enabled'].map |$each| { "${folder}/${each}" }:
    ensure => directory,
  }
  file { "${folder}/sites-enabled": ensure => directory, recurse => true, purge => true }
  file { ['/var/lib/nginx/body', '/var/lib/nginx/proxy']: ensure => directory, owner => 'www-data', mode => '0700' }
  file { "${folder}/nginx.conf": content => template('proxy/nginx.conf.erb') }
  $upstreams.each |$upstream, $members| {
    $path = "${folder}/conf.d/${upstream}.conf"
    concat { $path: require => Package['nginx'], notify => Service['nginx'] }
    concat::fragment { "${upstream} start": target => $path, order => '10', content => "upstream ${upstream} {\n" }
    $members.each |$member| {
      concat::fragment { "${upstream} ${member}": target => $path, order => '40', content => inline_template("  server <%= @member %>;\n") }
    }
    concat::fragment { "${upstream} end": target => $path, order => '90', content => "}\n" }
  }
  service { 'nginx': ensure => running, enable => true }
}
