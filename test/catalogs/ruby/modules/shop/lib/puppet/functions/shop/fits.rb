Puppet::Functions.create_function(:'shop::fits', Puppet::Functions::InternalFunction) do
  dispatch :fits do
    scope_param
    param 'Type', :type
    repeated_param 'Any', :values
  end

  def fits(scope, type, *values)
    [scope['kernel'], type.to_s, *values.map { |value| Puppet::Pops::Types::TypeCalculator.instance?(type, value) }]
  end
end
