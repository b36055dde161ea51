Puppet::Functions.create_function(:'proxy::directives') do
  dispatch :directives do
    param 'Hash', :settings
    param 'Integer', :depth
  end

  def directives(settings, depth)
    settings.sort.map { |name, value| "#{'  ' * depth}#{name} #{value};" }.join("\n")
  end
end
