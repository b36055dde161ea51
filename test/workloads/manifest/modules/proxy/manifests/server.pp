define proxy::server (Stdlib::Port $port = 80, Hash $settings = {}) {
  $path = "${proxy::folder}/sites-available/${title}.conf"
  $all = { 'listen' => $port, 'server_name' => $title, 'access_log' => "/var/log/nginx/${title}.log" } + $settings
  concat { $path: warn => true, require => Package['nginx'], notify => Service['nginx'] }
  concat::fragment { "${title} start": target => $path, order => '001', content => template('proxy/server.erb') }
  concat::fragment { "${title} end": target => $path, order => '699', content => "}\n" }
  file { "${proxy::folder}/sites-enabled/${title}.conf":
    ensure  => link,
    target  => $path,
    require => Concat[$path],
    notify  => Service['nginx'],
  }
}
