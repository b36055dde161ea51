Puppet::Functions.create_function(:'shop::dig_data') do
  def dig_data(segments, _options, context)
    segments == %w[tree left] ? context.interpolate('dug on %{facts.kernel}') : context.not_found
  end
end
