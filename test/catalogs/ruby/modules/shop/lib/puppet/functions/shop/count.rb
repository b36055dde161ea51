Puppet::Functions.create_function(:'shop::count') do
  def count = @count = (@count || 0) + 1
end
