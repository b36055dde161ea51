require 'puppet/parameter/boolean'

Puppet::Type.newtype(:shop_item) do
  ensurable
  newparam(:label) do
    desc 'Said of nothing else: newparam(:name)'
    isnamevar
  end
  newparam(:fresh, boolean: true, parent: Puppet::Parameter::Boolean)
  %i[colour weight].each { |trait| newproperty(trait) }
end
