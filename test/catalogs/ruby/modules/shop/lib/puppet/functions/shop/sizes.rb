require_relative '../../../puppet_x/shop/reader'

Puppet::Functions.create_function(:'shop::sizes') do
  def sizes = PuppetX::Shop.read(Dir[File.join(call_function('module_directory', 'shop'), 'files', '*.json')].first)
end
