function shop::plain(Variant[String, Numeric] $key, Hash $options, Puppet::LookupContext $context) {
  if $key != 'plain' { $context.not_found }
  $context.cache('seen', $context.interpolate('%{facts.kernel}'))
  $context.cached_value('seen')
}
