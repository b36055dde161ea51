# The `scope` of a template or a function, and what it leads to.
module Drover
  class Scope
    include Handle
    include Logging

    def self.top = @top ||= Drover.ask('top')

    def lookupvar(name, _options = nil)
      raise Puppet::ParseError, "Scope variable name #{name.inspect} is a #{name.class}, not a string" unless name.is_a?(String)

      Drover.borrow(Drover.ask('variable', self, name))
    end
    alias [] lookupvar

    def include?(name) = Drover.ask('exists', self, name.to_s)
    alias exist? include?

    def setvar(name, value, _options = nil)
      Drover.ask('assign', self, name, value)
    end
    alias []= setvar

    def to_hash(_recursive = true) = Drover.ask('variables', self).dup.each_value { |value| Drover.borrow(value) }

    def call_function(name, args, &block)
      # Modules pass a single argument bare, which Puppet takes too.
      args = [*args]
      # A file may define further functions of the older API, which no path leads to.
      if Functions.legacy?(name.to_s) && !Drover.ask('function', name.to_s)
        return send("function_#{name}", args.map { |value| Functions.for_legacy(value) })
      end

      Drover.ask('call', self, name.to_s, args, block.is_a?(Lambda) ? block.source : block && [block, block.arity])
    end

    def method_missing(name, *args, &)
      return super unless name.start_with?('function_')
      raise ArgumentError, "#{name} takes one array of arguments, as in #{name}([1])" unless args[0].is_a?(Array)

      function = name.to_s.delete_prefix('function_')
      Functions.legacy(function) ? send(name, args[0]) : call_function(function, args[0], &)
    end

    def findresource(type, title = nil)
      reference = Puppet::Resource.new(type, title)
      reference if Drover.ask('declared', reference)
    end

    def resource = Puppet::Resource.new(Drover.ask('container', self))
    def source = Source.new(*Drover.ask('source', self))
    def find_global_scope = Scope.top
    def facts = Scope.top['facts']
    def catalog = Catalog.new
    def compiler = Compiler.new
    def environment = Environment.new
    def parent_module_name = include?('caller_module_name') ? self['caller_module_name'] : nil
  end

  Source = Struct.new(:name, :type_name, :module_name) do
    include Partial
    def type = type_name.to_sym
  end

  Node = Struct.new(:name) { include Partial }

  class Catalog
    include Partial

    def name = Puppet[:certname]
    def classes = Drover.ask('classes')
    def tags = Drover.ask('tags')
    def resource(...) = Scope.top.findresource(...)
    def resources = Drover.ask('resources').map { |reference| Puppet::Resource.new(reference) }
  end

  class Environment
    include Partial

    def to_s = Puppet[:environment]
    def name = to_s.to_sym
    def module(name) = Puppet::Module.find(name)
  end

  class Compiler
    include Partial

    def environment = Environment.new
    def catalog = Catalog.new
    def node = Node.new(Puppet[:certname])
    def topscope = Scope.top
    def findresource(...) = Scope.top.findresource(...)
    def loaders = Loader.new
  end

  class Loader
    include Partial

    def private_environment_loader = self
    alias public_environment_loader private_environment_loader

    def load(kind, name)
      Drover.refuse("loading a #{kind}") unless kind == :function
      Opaque.new if Drover.ask('function', name.to_s)
    end
  end
end
