Puppet::Parser::Functions.newfunction(:shop_declare) do |args|
  call_function('create_resources', ['notify', { args[0] => { 'message' => findresource('Class[Shop]')['ports'] } }])
  'ignored'
end
