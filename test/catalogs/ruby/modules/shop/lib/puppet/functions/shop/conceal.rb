Puppet::Functions.create_function(:'shop::conceal') do
  dispatch(:conceal) { param 'Sensitive[String]', :secret }

  def conceal(secret) = Puppet::Pops::Types::PSensitiveType::Sensitive.new("#{secret.unwrap} is #{secret}")
end
