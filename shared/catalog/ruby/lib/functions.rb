# Both of Puppet's APIs for functions: `Puppet::Functions.create_function`, and the older `newfunction`.
module Drover
  # A block of the manifest's, as a Ruby block.
  class Lambda < Proc
    attr_accessor :source, :least, :most

    def self.around(source, least, most)
      block = new { |*args| Drover.ask('yield', source, args) }
      block.source = source
      block.least = least
      block.most = most
      block
    end

    def arity = least == most ? least : -least - 1
    def parameter_count = most || least + 1
    def parameters = Array.new(parameter_count) { |index| [index < least ? :req : most ? :opt : :rest, :"p#{index}"] }
  end

  # One `dispatch` of a function.
  class Signature
    include Partial
    Parameter = Struct.new(:type, :name)
    PLAIN = { 'Any' => BasicObject, 'String' => String, 'Hash' => Hash, 'Array' => Array, 'Integer' => Integer }.freeze
    attr_reader :method_name, :injected, :is_mismatch

    def initialize(method_name, aliases, is_mismatch = false)
      @method_name = method_name
      @aliases = aliases
      @is_mismatch = is_mismatch
      @parameters = []
      @injected = []
      @least = 0
    end

    def optional_param(type, name) = @parameters << Parameter.new(type, name)

    def param(type, name)
      optional_param(type, name)
      @least += 1
    end
    alias required_param param

    def repeated_param(type, name)
      optional_param(type, name)
      @repeats = true
    end
    alias optional_repeated_param repeated_param

    def required_repeated_param(type, name)
      repeated_param(type, name)
      @least += 1
    end

    def optional_block_param(*type_and_name)
      @block_type = type_and_name.size == 2 ? type_and_name[0] : type_and_name.grep(String)[0] || 'Callable'
    end

    def block_param(*type_and_name)
      optional_block_param(*type_and_name)
      @needs_block = true
    end
    alias required_block_param block_param

    def return_type(type) = @return_type = type
    def scope_param = @injected << :scope
    def cache_param = @injected << :cache

    # What is wrong with a call, if anything.
    def fault(args, block)
      return "expects #{count} argument#{'s' unless count == '1'}, got #{args.size}" unless takes?(args.size)

      args.each_with_index do |value, index|
        parameter = @parameters[index] || @parameters.last
        mismatch = mismatch(parameter.type, value)
        return "parameter '#{parameter.name}' #{mismatch}" if mismatch
      end
      block_fault(block)
    end

    def check_result(name, value)
      mismatch = @return_type && mismatch(@return_type, value)
      raise ArgumentError, "The value returned from '#{name}' #{mismatch}" if mismatch

      value
    end

    def to_s = "(#{@parameters.map { |one| "#{one.type} #{one.name}" }.join(', ')})"

    private

    def takes?(size) = size >= @least && (@repeats || size <= @parameters.size)

    def count
      return "at least #{@least}" if @repeats

      @least == @parameters.size ? @least.to_s : "between #{@least} and #{@parameters.size}"
    end

    def mismatch(type, value)
      Drover.ask('mismatch', type, @aliases, value) unless PLAIN[type]&.===(value)
    end

    def block_fault(block)
      return @needs_block && 'expects a block' unless block
      return 'does not expect a block' unless @block_type
      return unless block.is_a?(Lambda)

      "expects a block of type #{@block_type}" unless Drover.ask('callable', @block_type, @aliases, block.source)
    end
  end

  class Dispatcher
    attr_reader :signatures

    def initialize
      @signatures = []
    end

    def dispatch(function, scope, args, &block)
      name = function.class.name
      faults = []
      chosen = signatures.sort_by.with_index { |one, index| [one.is_mismatch ? 1 : 0, index] }.find do |one|
        !(faults << one.fault(args, block)).last
      end
      raise ArgumentError, "'#{name}' #{explain(faults)}" unless chosen

      injected = chosen.injected.map { |kind| kind == :scope ? scope : function.instance_eval { @__cache__ ||= Cache.new } }
      value = function.send(chosen.method_name, *injected, *args, &block)
      raise ArgumentError, "'#{name}' #{value}" if chosen.is_mismatch

      chosen.check_result(name, value)
    end

    private

    def explain(faults)
      return faults[0] if faults.uniq.size == 1

      "expects one of:#{signatures.zip(faults).map { |signature, fault| "\n  #{signature}: #{fault}" }.join}"
    end
  end

  # Each function is loaded when it is called, so there is nothing to do.
  class Autoloader
    include Partial

    def load(*) = true
    alias loaded? load
    alias loadall load
  end

  class Cache
    def retrieve(owner) = (@caches ||= {}.compare_by_identity)[owner] ||= {}
  end

  module Functions
    @modern = {}
    @legacy = {}
    @loaded = {}

    class << self
      attr_reader :modern

      def define_legacy(name, options, body)
        arity = options[:arity] || -1
        Scope.define_method("real_function_#{name}", &body)
        Scope.define_method("function_#{name}") do |args|
          raise ArgumentError, "function_#{name} takes one array of arguments" unless args.is_a?(Array)

          if arity >= 0 ? args.size != arity : args.size < -arity - 1
            raise ArgumentError, "'#{name}' expects #{arity >= 0 ? arity : "at least #{-arity - 1}"} arguments, got #{args.size}"
          end

          value = send("real_function_#{name}", args)
          value if options[:type] == :rvalue
        end
        @legacy[name.to_s] = true
      end

      def load_file(path, text)
        @loaded[path] ||= true.tap { TOPLEVEL_BINDING.dup.eval(text, path, 1) }
      end

      # Loads the function of the older API that has this name, if there is one.
      def legacy(name)
        @legacy[name] || Drover.ask('legacy', name)&.then { |file| load_file(*file) && @legacy[name] }
      end

      def legacy?(name) = @legacy[name]

      # The older API gets copies, '' for undef, and text for the kinds of value that came after it.
      def for_legacy(value, undefined = '')
        types = Puppet::Pops::Types
        case value
        when nil then undefined&.dup
        when Array then value.map { |item| for_legacy(item, nil) }
        when Hash then value.to_h { |key, item| [for_legacy(key, nil), for_legacy(item, nil)] }
        when Regexp then value.inspect
        when types::PBinaryType::Binary, Opaque then value.to_s
        when types::PClassType then Puppet::Resource.new('class', value.class_name)
        when types::PResourceType then Puppet::Resource.new(value.type_name, value.title || '')
        else value
        end
      end
    end
  end

  module Jobs
    def self.function(name, path, text, scope, args, block)
      Functions.load_file(path, text) if text
      if (function = Functions.modern[name])
        function.call(scope, *args.each { |value| Drover.borrow(value) }, &(block && Lambda.around(*block)))
      elsif Functions.legacy?(name)
        raise ArgumentError, "'#{name}' does not expect a block" if block

        scope.send("function_#{name}", args.map { |value| Functions.for_legacy(value) })
      else
        raise Puppet::Error, "#{path} does not define the function '#{name}'"
      end
    end
  end
end

module Puppet
  module Functions
    class Function
      class << self
        attr_reader :name

        def dispatcher = @dispatcher ||= Drover::Dispatcher.new
        def dispatch(method_name, &) = add_signature(method_name, false, &)
        def argument_mismatch(method_name, &) = add_signature(method_name, true, &)

        def local_types(&)
          aliases = local_aliases
          Object.new.tap { |builder| builder.define_singleton_method(:type) { |text| aliases << text } }.instance_eval(&)
        end

        # Without a `dispatch`, the method that is named like the function takes any values.
        def dispatch_by_name
          method_name = name.split('::').last.to_sym
          raise ArgumentError, "The function '#{name}' has no method '#{method_name}'" unless method_defined?(method_name)

          kinds = { req: :param, opt: :optional_param, rest: :repeated_param }
          parameters = instance_method(method_name).parameters
          dispatch(method_name) do
            parameters.each { |kind, one| kind == :block ? optional_block_param : send(kinds.fetch(kind), 'Any', one) }
          end
        end

        private

        def local_aliases = @local_aliases ||= []

        def add_signature(method_name, is_mismatch, &)
          signature = Drover::Signature.new(method_name, local_aliases, is_mismatch)
          signature.instance_eval(&)
          dispatcher.signatures << signature
        end
      end

      def call(scope, *args, &) = self.class.dispatcher.dispatch(self, scope, args, &)
      def closure_scope = Drover::Scope.top
      def loader = Drover::Loader.new
      def call_function(name, *args, &) = closure_scope.call_function(name, args, &)
      def inspect = "the function '#{self.class.name}'"
    end

    class InternalFunction < Function
      def call_function_with_scope(scope, name, *args, &) = scope.call_function(name, args, &)
    end

    def self.create_function(name, base = Function, &)
      function = Class.new(base)
      function.instance_variable_set(:@name, name.to_s)
      function.class_eval(&)
      function.dispatch_by_name if function.dispatcher.signatures.empty?
      Drover::Functions.modern[name.to_s.downcase] = function.new
      function
    end
  end

  module Parser
    Scope = Drover::Scope

    module Functions
      def self.newfunction(name, options = {}, &body) = Drover::Functions.define_legacy(name, options, body)
      def self.function(name) = Drover.ask('function', name.to_s) && "function_#{name}"

      def self.autoloader = Drover::Autoloader.new
    end
  end
end

[Puppet, Facter, PSON].each { |namespace| Drover.mark_partial(namespace) }
