class shop (Array[Integer] $ports, Optional[String] $owner) {
  $settings = { 'mode' => 'fast', 'limits' => { 'low' => 1 } }
  $label = "shop ${ports[0]}"
  file { '/etc/shop.conf': content => template('shop/main.erb', 'shop/tail.erb') }
  notify { 'after the template': message => [$settings, $label, $set_by_template] }
  $ports.each |$port| {
    notify { "port ${port}": message => inline_template('<%= @port + 1 %> of <%= @ports.inspect %>') }
  }
}
