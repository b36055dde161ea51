Puppet::Functions.create_function(:'shop::by_key') do
  dispatch :by_key do
    param 'Variant[String, Numeric]', :key
    param 'Hash', :options
    param 'Puppet::LookupContext', :context
  end

  def by_key(key, options, context)
    context.cache(:opened, { uri: options['uri'] }) unless context.cache_has_key(:opened)
    context.not_found unless key == 'levels'
    "#{context.cached_value(:opened)[:uri]} #{options['family']} %{literal('kept')}"
  rescue StandardError
    'not_found is no error'
  end
end
