Puppet::Functions.create_function(:'shop::attempt') do
  def attempt(name, argument)
    call_function(name, argument)
  rescue ArgumentError
    'bad argument'
  rescue Puppet::Error
    'failed'
  end
end
