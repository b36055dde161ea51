module Puppet::Parser::Functions
  newfunction(:'shop::helper', type: :rvalue) { |args| args.first.upcase }

  newfunction(:shop_legacy, type: :rvalue, arity: -2) do |args|
    [*args.take(3).map(&:inspect), args[3].to_s, lookupvar('kernel'), call_function('shop::helper', ['a']), :undef]
  end
end
