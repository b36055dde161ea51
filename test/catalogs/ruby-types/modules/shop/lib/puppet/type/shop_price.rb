Puppet::Type.newtype(:shop_price) do
  def self.title_patterns
    same = ->(text) { text }
    [[/\A(\w+) IN (\w+)\z/i, [[:item, same], [:currency, same]]], [/\A(\w+)\z/, [[:item]]]]
  end

  newparam(:item, namevar: true)
  newparam(:currency, namevar: true)
  newproperty(:amount)
end
