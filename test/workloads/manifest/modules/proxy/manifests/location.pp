define proxy::location (String $server, String $path, Hash $settings) {
  concat::fragment { $title:
    target  => "${proxy::folder}/sites-available/${server}.conf",
    order   => "500-${md5($title)}",
    content => template('proxy/location.erb'),
  }
}
