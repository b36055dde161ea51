# The parts of Puppet's Ruby API that functions and templates use. Each namespace refuses by name what it lacks.
module PuppetX; end

module Drover
  module Logging
    %i[notice warning err alert emerg crit].each do |level|
      define_method(level) { |*words| Drover.ask('warn', words.join(' ')) }
    end
    def debug(*) = nil
    def info(*) = nil
  end

  Fact = Struct.new(:name, :value) { include Partial }

  class Settings
    include Partial

    def [](name) = Drover.ask('setting', name.to_s).then { |value| name.to_s == 'strict' ? value.to_sym : value }
    alias value []
  end

  # No gem is installed.
  class Features
    def method_missing(name, *) = name == :posix?
    def respond_to_missing?(*) = true
  end
end

module Puppet
  extend Drover::Logging

  class Error < RuntimeError
    def initialize(message = nil, *) = super(message)
  end

  class ParseError < Error; end
  class DevError < Error; end
  class ExecutionFailure < Error; end
  class ResourceError < Error; end

  module DataBinding
    class LookupError < Error; end
  end

  class << self
    def version = @version ||= Drover.ask('version')
    def settings = Drover::Settings.new
    def [](name) = settings[name]
    def features = Drover::Features.new
    def deprecation_warning(message, *) = warning(message)
    def warn_once(_kind, _key, message, *) = warning(message)
  end

  Module = Struct.new(:name, :path) do
    def self.find(name, _environment = nil) = Drover.ask('module', name.to_s)&.then { |path| new(name, path) }
  end

  module FileSystem
    def self.exist?(path) = File.exist?(path)
    def self.file?(path) = File.file?(path)
    def self.directory?(path) = File.directory?(path)
    def self.read(path, options = {}) = File.read(path, **options)
  end

  module Util
    def self.deterministic_rand_int(seed, max) = Random.new(seed).rand(max)
    def self.deterministic_rand(seed, max) = deterministic_rand_int(seed, max).to_s

    def self.absolute_path?(path, platform = :posix)
      path.match?(platform == :windows ? %r{\A([a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/])}i : %r{\A/})
    end

    module Package
      def self.versioncmp(*args) = Drover::Scope.top.call_function('versioncmp', args)
    end

    module Platform
      def self.windows? = false
      def self.jruby? = false
    end

    module Json
      class ParseError < StandardError; end

      def self.load(text, options = {})
        JSON.parse(text.respond_to?(:read) ? text.read : text, symbolize_names: options[:symbolize_keys])
      rescue JSON::ParserError => e
        raise ParseError, e.message
      end

      def self.dump(value, options = {}) = options[:pretty] ? JSON.pretty_generate(value) : value.to_json
    end

    module Yaml
      def self.safe_load(text, classes = [], file = nil)
        YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: file) || false
      end

      def self.safe_load_file(file, classes = []) = safe_load(File.read(file), classes, file)
    end

    module Execution; end
  end

  # A reference, and the resource's parameters if it is declared.
  class Resource
    include Drover::Partial
    attr_reader :type, :title

    def self.type_and_title(type, title)
      type, title = Regexp.last_match.captures if title.nil? && type.to_s =~ /\A([^\[\]]+)\[(.*)\]\z/m
      capitalized = ->(name) { name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::') }
      type = capitalized[type]
      [type, type == 'Class' && title != 'main' ? capitalized[title] : title]
    end

    def initialize(type, title = nil)
      @type, @title = Resource.type_and_title(type, title)
    end

    def to_hash = Drover.ask('parameters', self).transform_keys(&:to_sym)
    def [](name) = to_hash[name.to_sym]
    def name = title
    def ref = "#{type}[#{title}]"
    def ==(other) = other.is_a?(Resource) && ref == other.ref
    alias to_s ref
    alias inspect ref
  end

  module Pops
    module PuppetStack
      def self.top_of_stack = Drover.ask('position')
      def self.stacktrace = [top_of_stack]
    end

    module Types
      class PAnyType
        include Drover::Handle

        def name = @details[0]
        def instance?(value) = Drover.ask('instance', self, value)
        def assignable?(other) = Drover.ask('assignable', self, other)
        alias === instance?
      end

      class PCatalogEntryType < PAnyType; end

      class PResourceType < PCatalogEntryType
        def type_name = @details[0]
        def title = @details[1]
      end

      class PClassType < PCatalogEntryType
        def class_name = @details[1]
      end

      class PSensitiveType < PAnyType
        class Sensitive
          def initialize(value)
            @value = value
          end

          def unwrap = @value
          def to_s = 'Sensitive [value redacted]'
          def inspect = "#<#{self}>"
          def hash = @value.hash
          def ==(other) = other.is_a?(Sensitive) && other.unwrap == @value
          alias eql? ==
          def marshal_dump = @value
          def marshal_load(value) = initialize(value)
        end
      end

      class PBinaryType < PAnyType
        class Binary
          attr_reader :binary_buffer

          def self.from_binary_string(bytes) = new(bytes)
          def self.from_string(text) = new(text)
          def self.from_base64(text) = new(text.unpack1('m'))
          def self.from_base64_strict(text) = new(text.unpack1('m0'))

          def initialize(bytes)
            @binary_buffer = bytes.b
          end

          def length = @binary_buffer.length
          def to_s = [@binary_buffer].pack('m0')
          def hash = @binary_buffer.hash
          def ==(other) = other.is_a?(Binary) && other.binary_buffer == @binary_buffer
          alias eql? ==
          def marshal_dump = @binary_buffer
          def marshal_load(bytes) = initialize(bytes)
        end
      end

      class TypeParser
        def self.singleton = new
        def parse(text, _context = nil) = Drover.ask('type', text, [])
      end

      class TypeCalculator
        def self.singleton = self
        def self.instance?(type, value) = type.instance?(value)
        def self.assignable?(type, other) = type.assignable?(other)
        def self.infer(value) = Drover::Scope.top.call_function('type', [value, 'reduced'])
        def self.infer_set(value) = Drover::Scope.top.call_function('type', [value, 'detailed'])
      end

      module TypeAsserter
        def self.assert_instance_of(subject, type, value, *) = Drover.ask('check', type, value, subject.to_s)
      end

      class TypeMismatchDescriber
        def self.singleton = new
        def describe_mismatch(name, expected, actual) = "#{name} expects a value of type #{expected}, got #{actual.name}"
      end

      module Iterable
        def self.asserted_iterable(_caller, value, *)
          items = Drover.ask('items', value)
          Drover::Iterator.new(items, value.is_a?(Hash))
        end
      end
    end

    module Serialization
      module ToDataConverter
        def self.convert(value, _options = {}) = Drover.ask('data', value)
      end
    end
  end
end

module Drover
  class Iterator
    include Enumerable

    def initialize(items, of_hash)
      @items = items
      @of_hash = of_hash
      @position = -1
    end

    def hash_style? = @of_hash
    def size = @items.size
    def next = @items.fetch(@position += 1) { raise StopIteration }

    def each(&)
      @items.each(&)
    rescue StopIteration
      self
    end
  end
end

# As under `puppet apply`, these are the node's facts.
module Facter
  def self.value(name) = Drover::Scope.top.call_function('get', [Drover::Scope.top['facts'], name.to_s])
  def self.fact(name) = value(name)&.then { |found| Drover::Fact.new(name.to_s, found) }
  def self.[](name) = fact(name)
  def self.to_hash = Drover::Scope.top['facts']
end

module PSON
  def self.generate(value) = JSON.generate(value)
  def self.load(text) = parse(text)

  def self.parse(text)
    JSON.parse(text)
  rescue JSON::ParserError
    # Puppet's parser gives as much as it has read, where this one would have the caller take its default.
    Drover.refuse('PSON text that is cut off') if text.match?(/\A\s*[\[{]/) && text.count('[{') > text.count(']}')
    raise
  end
end

class Object
  def to_pson = PSON.generate(self)
end

module Drover
  def self.mark_partial(namespace)
    namespace.extend(Partial) unless namespace <= Exception
    namespace.constants(false).each do |name|
      inner = namespace.const_get(name)
      mark_partial(inner) if inner.is_a?(Module) && inner.to_s.start_with?("#{namespace}::")
    end
  end
end
