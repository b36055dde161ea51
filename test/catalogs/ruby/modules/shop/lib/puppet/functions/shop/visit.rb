Puppet::Functions.create_function(:'shop::visit') do
  dispatch :visit do
    param 'Array', :items
    block_param 'Callable[1, 1]', :block
  end

  def visit(items)
    seen = []
    items.each { |item| seen << yield(item) }
    seen
  rescue StopIteration
    seen
  end
end
